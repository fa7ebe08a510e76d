package io.github.mybatisidempotent.internal.dedup;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.jdk.Records;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Date;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Turns key parts and payloads into bytes. This is storage format 1, described in
 * docs/reference/dedup.md: a change here makes stored keys unrecognisable.
 */
public final class KeyEncoding {
  /** The most characters that a key's encoding may have before it is digested. */
  static final int MAX_KEY_CHARS = 1 << 20;

  private static final int MAX_PAYLOAD_CHARS = 64 << 20;
  private static final int MAX_DEPTH = 32;
  private static final int MAX_NUMBER_BITS = 4096;
  private static final int MAX_PLAIN_DIGITS = 99;

  /** Only a digested key has this length, so it can never equal a short one. */
  private static final int DIGESTED_BYTES = 255;

  private final StringBuilder out = new StringBuilder(64);
  private final String subject;
  private final int limit;
  private final Payload reader;

  private KeyEncoding(String subject, int limit, Payload reader) {
    this.reader = reader;
    this.subject = subject;
    this.limit = limit;
  }

  static byte[] key(List<?> parts) {
    if (parts.isEmpty()) {
      throw new InvalidGuardException("The key has no parts. Give at least one.");
    }
    KeyEncoding encoding = new KeyEncoding("key", MAX_KEY_CHARS, Payload.AS_IT_IS);
    for (int i = 0; i < parts.size(); i++) {
      Object part = parts.get(i);
      if (part == null
          || (part instanceof CharSequence text && text.isEmpty())
          || (part instanceof byte[] bytes && bytes.length == 0)) {
        throw new InvalidGuardException(
            "Part "
                + (i + 1)
                + " of the key is "
                + (part == null ? "null" : "empty")
                + ", so it cannot tell one request from another. Pass a value that the client keeps for a resend.");
      }
      encoding.out.append(i == 0 ? "" : "|");
      encoding.scalar(part);
    }
    byte[] bytes = encoding.bytes();
    if (bytes.length < DIGESTED_BYTES) {
      return bytes;
    }
    byte[] digest = ("#" + HexFormat.of().formatHex(sha256(bytes))).getBytes(UTF_8);
    byte[] stored = Arrays.copyOf(bytes, DIGESTED_BYTES);
    System.arraycopy(digest, 0, stored, DIGESTED_BYTES - digest.length, digest.length);
    return stored;
  }

  /** False only for a class whose instances can never be a part of a key. */
  public static boolean mayBePart(Class<?> type) {
    return !(Records.isRecord(type)
        || (type.isArray() && type != byte[].class)
        || Collection.class.isAssignableFrom(type)
        || Map.class.isAssignableFrom(type)
        || type == Optional.class
        || isBeanType(type));
  }

  static byte[] fingerprint(List<?> payload) {
    return fingerprint(payload, Payload.AS_IT_IS);
  }

  static byte[] fingerprint(List<?> payload, Payload reader) {
    KeyEncoding encoding = new KeyEncoding("fingerprint", MAX_PAYLOAD_CHARS, reader);
    encoding.payload(payload, 0);
    return sha256(encoding.bytes());
  }

  private byte[] bytes() {
    reserve(0);
    return out.toString().getBytes(UTF_8);
  }

  private void payload(@Nullable Object given, int depth) {
    Object value = Payload.unwrap(given);
    if (depth > MAX_DEPTH) {
      throw new InvalidGuardException(
          "The fingerprint nests deeper than "
              + MAX_DEPTH
              + " levels. Name its properties one by one.");
    }
    reserve(0);
    if (value == null) {
      out.append("null");
    } else if (value instanceof Set<?> set) {
      unordered("set", set, depth);
    } else if (value instanceof Map<?, ?> map) {
      unordered("map", reader.entries(map), depth);
    } else if (value instanceof Collection<?> list) {
      out.append("list").append(list.size());
      for (Object element : list) {
        out.append('|');
        payload(element, depth + 1);
      }
    } else if (value.getClass().isArray() && !(value instanceof byte[])) {
      payload(
          IntStream.range(0, Array.getLength(value)).mapToObj(i -> Array.get(value, i)).toList(),
          depth);
    } else if (Records.isRecord(value.getClass())) {
      payload(Payload.components(value), depth);
    } else if (isBeanType(value.getClass())) {
      unordered("bean", reader.fields(value), depth);
    } else {
      scalar(value);
    }
  }

  private static boolean isBeanType(Class<?> type) {
    return type.getClassLoader() != null
        && !(Enum.class.isAssignableFrom(type)
            || CharSequence.class.isAssignableFrom(type)
            || Date.class.isAssignableFrom(type)
            || Number.class.isAssignableFrom(type));
  }

  private void unordered(String tag, Collection<?> elements, int depth) {
    out.append(tag).append(elements.size());
    int start = out.length();
    List<String> encoded = new ArrayList<>();
    for (Object element : elements) {
      int from = out.append('|').length() - 1;
      payload(element, depth + 1);
      encoded.add(out.substring(from));
    }
    out.setLength(start);
    encoded.stream().sorted().forEach(out::append);
  }

  // Users' beans have Dates, and only the fraction of a second is meant.
  @SuppressWarnings({"JavaUtilDate", "JavaDurationGetSecondsGetNano"})
  private void scalar(Object value) {
    if (value instanceof CharSequence || value instanceof Character) {
      text("s:", value.toString());
    } else if (value instanceof Long
        || value instanceof Integer
        || value instanceof Short
        || value instanceof Byte) {
      integer(value.toString());
    } else if (value instanceof BigDecimal decimal) {
      decimal(decimal);
    } else if (value instanceof BigInteger integer) {
      decimal(new BigDecimal(integer));
    } else if ((value instanceof Double || value instanceof Float)
        && Double.isFinite(((Number) value).doubleValue())) {
      // The exact value, because Double.toString differs between Java versions.
      decimal(new BigDecimal(((Number) value).doubleValue()));
    } else if (value instanceof byte[] bytes) {
      reserve(2L * bytes.length);
      out.append("x:").append(HexFormat.of().formatHex(bytes));
    } else if (value instanceof Enum<?> constant) {
      text("e:", constant.name());
    } else if (value instanceof Locale locale) {
      text("locale:", locale.toLanguageTag());
    } else if (value instanceof OffsetDateTime time) {
      scalar(time.toInstant());
    } else if (value instanceof ZonedDateTime time) {
      scalar(time.toInstant());
    } else if (value instanceof java.sql.Date date) {
      scalar(date.toLocalDate());
    } else if (value instanceof Time time) {
      scalar(time.toLocalTime());
    } else if (value instanceof Date date
        && (date instanceof Timestamp || date.getClass() == Date.class)) {
      scalar(date.toInstant());
    } else if (value instanceof Duration time && time.isNegative() && time.getNano() != 0) {
      // Java 8 prints -59.5 seconds as PT-1M0.5S. Later releases put the sign on each field.
      text(tagOf(time), time.negated().toString().replaceAll("[0-9.]+", "-$0"));
    } else {
      text(tagOf(value), value.toString());
    }
  }

  /** Tags the types whose toString is fixed by their specification. */
  private String tagOf(Object value) {
    if (value instanceof ZoneId) {
      return "zone:";
    }
    return switch (value.getClass().getName()) {
      case "java.util.UUID" -> "u:";
      case "java.util.Currency" -> "currency:";
      case "java.net.URI", "java.net.URL" -> "uri:";
      case "java.lang.Boolean" -> "b:";
      case "java.time.Instant" -> "t:";
      case "java.time.LocalDate" -> "date:";
      case "java.time.LocalTime", "java.time.OffsetTime" -> "time:";
      case "java.time.LocalDateTime" -> "datetime:";
      case "java.time.Year" -> "year:";
      case "java.time.YearMonth" -> "month:";
      case "java.time.MonthDay" -> "day:";
      case "java.time.Duration" -> "duration:";
      case "java.time.Period" -> "period:";
      default ->
          throw new InvalidGuardException(
              "The "
                  + subject
                  + " holds a "
                  + value.getClass().getName()
                  + " that has no stable form. Use text, a finite number, a UUID, an enum, bytes or a java.time value,"
                  + " or name the object's properties one by one.");
    };
  }

  /** The count of digits comes first, so that rising ids also rise as bytes. */
  private void integer(String digits) {
    out.append('n');
    if (digits.charAt(0) != '-') {
      out.append(digits.length() / 10).append(digits.length() % 10);
    }
    out.append(':').append(digits);
  }

  private void decimal(BigDecimal value) {
    // Stripping zeros takes quadratic time.
    if (value.unscaledValue().bitLength() > MAX_NUMBER_BITS) {
      throw new InvalidGuardException(
          "The "
              + subject
              + " holds a number of more than "
              + MAX_NUMBER_BITS
              + " bits. Pass it as text or bytes.");
    }
    BigDecimal plain = value.stripTrailingZeros();
    if (plain.scale() <= 0 && (long) plain.precision() - plain.scale() <= MAX_PLAIN_DIGITS) {
      integer(plain.toPlainString());
    } else {
      out.append("n:").append(plain);
    }
  }

  private void text(String tag, String text) {
    reserve(text.length());
    out.append(tag);
    for (int i = 0; i < text.length(); ) {
      int c = text.codePointAt(i);
      i += Character.charCount(c);
      if (c >= Character.MIN_SURROGATE && c <= Character.MAX_SURROGATE) {
        // UTF-8 would turn every lone surrogate into the same question mark.
        out.append("\\u").append(Integer.toHexString(c));
      } else if (c == '|' || c == '\\') {
        out.append('\\').append((char) c);
      } else {
        out.appendCodePoint(c);
      }
    }
  }

  private void reserve(long chars) {
    if (out.length() + chars > limit) {
      throw new InvalidGuardException(
          "The "
              + subject
              + " is longer than the limit of "
              + limit
              + " characters. Pass an id or a digest.");
    }
  }

  public static byte[] sha256(byte[] bytes) {
    try {
      return MessageDigest.getInstance("SHA-256").digest(bytes);
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("Every Java platform has SHA-256", e);
    }
  }
}
