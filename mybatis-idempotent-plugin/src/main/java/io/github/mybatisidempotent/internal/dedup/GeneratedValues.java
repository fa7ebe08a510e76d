package io.github.mybatisidempotent.internal.dedup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.Date;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The text that the {@code generated_key} column holds, part of storage format 1: for each value
 * its type's name, a colon and its URL-encoded text, joined by {@code &}.
 */
@SuppressWarnings("JavaUtilDate") // Users' beans have them.
public final class GeneratedValues {
  private static final String NULL = "null";

  private static final Map<Class<?>, Function<String, Object>> PARSERS =
      Map.ofEntries(
          Map.entry(Long.class, Long::valueOf),
          Map.entry(Integer.class, Integer::valueOf),
          Map.entry(Short.class, Short::valueOf),
          Map.entry(Byte.class, Byte::valueOf),
          Map.entry(BigInteger.class, BigInteger::new),
          Map.entry(BigDecimal.class, BigDecimal::new),
          Map.entry(Boolean.class, Boolean::valueOf),
          Map.entry(String.class, text -> text),
          Map.entry(UUID.class, UUID::fromString),
          Map.entry(byte[].class, HexFormat.of()::parseHex),
          Map.entry(Instant.class, Instant::parse),
          Map.entry(LocalDate.class, LocalDate::parse),
          Map.entry(LocalDateTime.class, LocalDateTime::parse),
          Map.entry(OffsetDateTime.class, OffsetDateTime::parse),
          Map.entry(Timestamp.class, text -> Timestamp.from(Instant.parse(text))),
          Map.entry(Date.class, text -> Date.from(Instant.parse(text))));

  private GeneratedValues() {}

  public static void checkType(Class<?> type) {
    if (!PARSERS.containsKey(type)) {
      throw new InvalidGuardException(
          "REPLAY cannot store a keyProperty of type "
              + type.getName()
              + ". Use a number, text, a UUID, bytes or a time, or use SKIP.");
    }
  }

  static String encode(List<@Nullable Object> values) {
    StringJoiner stored = new StringJoiner("&");
    for (Object value : values) {
      if (value == null) {
        stored.add(NULL);
      } else {
        checkType(value.getClass());
        stored.add(value.getClass().getSimpleName() + ":" + URLEncoder.encode(text(value), UTF_8));
      }
    }
    return stored.toString();
  }

  private static String text(Object value) {
    if (value instanceof byte[] bytes) {
      return HexFormat.of().formatHex(bytes);
    }
    return (value instanceof Date date ? date.toInstant() : value).toString();
  }

  static List<@Nullable Object> decode(String stored) {
    return Stream.of(stored.split("&", -1))
        .<@Nullable Object>map(GeneratedValues::decodeOne)
        .toList();
  }

  private static @Nullable Object decodeOne(String stored) {
    if (stored.equals(NULL)) {
      return null;
    }
    String[] typeAndText = stored.split(":", 2);
    Class<?> type =
        PARSERS.keySet().stream()
            .filter(t -> t.getSimpleName().equals(typeAndText[0]))
            .findAny()
            .orElseThrow();
    return parse(URLDecoder.decode(typeAndText[1], UTF_8), type);
  }

  /** Fits a stored value to a property whose type has changed since, as from Integer to Long. */
  public static Object convert(Object value, Class<?> type) {
    return type.isInstance(value) ? value : parse(text(value), type);
  }

  private static Object parse(String text, Class<?> type) {
    checkType(type);
    return requireNonNull(PARSERS.get(type)).apply(text);
  }
}
