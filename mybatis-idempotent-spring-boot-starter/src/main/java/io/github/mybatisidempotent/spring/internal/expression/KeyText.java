package io.github.mybatisidempotent.spring.internal.expression;

import io.github.mybatisidempotent.InvalidGuardException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.Year;
import java.time.YearMonth;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The text of scopes, key parts and owners. It is a stored format, described in
 * docs/reference/locks-and-tokens.md.
 *
 * <p>Unlike a dedup key it leaves the type out: a controller that has an id as text must meet the
 * same lock as a service that has it as a number.
 */
public final class KeyText {
  static final int MAX_CHARS = 4096;

  /** Final classes whose toString is fixed by their specification. */
  private static final Set<Class<?>> PLAIN =
      Set.of(
          Character.class,
          Boolean.class,
          Byte.class,
          Short.class,
          Integer.class,
          Long.class,
          UUID.class,
          Instant.class,
          LocalDate.class,
          LocalTime.class,
          LocalDateTime.class,
          Year.class,
          YearMonth.class);

  private static final List<Class<?>> FAMILIES =
      List.of(CharSequence.class, Enum.class, BigInteger.class, BigDecimal.class, byte[].class);

  private KeyText() {}

  /**
   * Returns the value's text, with no colon in it.
   *
   * @param subject starts a message, as in "Shop.pay: the key #id"
   */
  public static String part(String subject, @Nullable Object value) {
    String text = of(subject, value);
    if (text.isBlank()) {
      throw new InvalidGuardException(subject + " is blank. Pass a value that names one thing.");
    }
    StringBuilder out = new StringBuilder(text.length());
    text.codePoints()
        .forEach(
            c -> {
              // Braces choose a Redis Cluster slot, and UTF-8 has no form for a lone surrogate.
              if (c == ':' || c == '%' || c == '{' || c == '}') {
                out.append('%').append(HexFormat.of().toHexDigits((byte) c));
              } else if (Character.getType(c) == Character.SURROGATE) {
                out.append("%u").append(Integer.toHexString(c));
              } else {
                out.appendCodePoint(c);
              }
            });
    return out.toString();
  }

  /** Returns the value's text, not escaped. */
  static String of(String subject, @Nullable Object value) {
    if (value == null) {
      throw new InvalidGuardException(subject + " is null. Pass a value that names one thing.");
    }
    checkType(subject, value.getClass());
    if (leastLength(value) > MAX_CHARS) {
      throw new InvalidGuardException(
          subject
              + " is longer than the limit of "
              + MAX_CHARS
              + " characters. Pass an id or a digest.");
    }
    if (value instanceof Enum<?> constant) {
      return constant.name();
    }
    if (value instanceof BigDecimal decimal) {
      return decimal.stripTrailingZeros().toPlainString();
    }
    return value instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : value.toString();
  }

  static void checkType(String subject, Class<?> type) {
    if (!PLAIN.contains(type) && FAMILIES.stream().noneMatch(f -> f.isAssignableFrom(type))) {
      throw new InvalidGuardException(
          subject
              + " is a "
              + type.getTypeName()
              + ", which has no stable text. Use text, a whole or decimal number, a UUID, an enum, bytes or a date,"
              + " or name the object's properties one by one.");
    }
  }

  /**
   * Measured before the text is made, because a short number such as 1e999999999 has a long one.
   */
  private static long leastLength(Object value) {
    if (value instanceof BigDecimal decimal) {
      return leastLength(decimal.unscaledValue()) + Math.abs((long) decimal.scale());
    }
    if (value instanceof BigInteger integer) {
      return integer.bitLength() * 3L / 10;
    }
    if (value instanceof byte[] bytes) {
      return 2L * bytes.length;
    }
    return value instanceof CharSequence text ? text.length() : 0;
  }
}
