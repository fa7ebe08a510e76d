package io.github.mybatisidempotent.internal.version;

import io.github.mybatisidempotent.InvalidGuardException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.temporal.Temporal;
import java.util.Calendar;
import java.util.Date;
import java.util.function.LongFunction;
import java.util.stream.Stream;

/** The Java types that a version can have. */
public enum VersionType {
  LONG(Long.class, Long.MAX_VALUE, version -> version),
  INT(Integer.class, Integer.MAX_VALUE, version -> (int) version),
  SHORT(Short.class, Short.MAX_VALUE, version -> (short) version),
  BYTE(Byte.class, Byte.MAX_VALUE, version -> (byte) version),
  BIG_INTEGER(BigInteger.class, Long.MAX_VALUE, BigInteger::valueOf),
  /** What code generators make of a NUMERIC column. */
  BIG_DECIMAL(BigDecimal.class, Long.MAX_VALUE, BigDecimal::valueOf);

  private static final VersionType[] ALL = values();

  final long max;
  private final Class<?> type;

  @SuppressWarnings("ImmutableEnumChecker") // The functions above hold no state.
  private final LongFunction<Object> box;

  VersionType(Class<?> type, long max, LongFunction<Object> box) {
    this.type = type;
    this.max = max;
    this.box = box;
  }

  static VersionType of(Class<?> type) {
    for (VersionType candidate : ALL) {
      if (candidate.type == type) {
        return candidate;
      }
    }
    boolean time =
        Temporal.class.isAssignableFrom(type)
            || Date.class.isAssignableFrom(type)
            || Calendar.class.isAssignableFrom(type);
    throw new InvalidGuardException(
        "The version is a "
            + type.getName()
            + (time
                ? ", and two writes within one tick of the clock, or of the column's precision, get the same timestamp"
                : ", not an integer")
            + ". Use an integer column and property.");
  }

  /** A supertype such as Number can only be judged by the value that a call brings. */
  static void checkDeclared(Class<?> type) {
    if (!mayBe(type)) {
      VersionType unused = of(type);
    }
  }

  /** Whether a property of this declared type can hold a version. */
  public static boolean mayBe(Class<?> type) {
    return Stream.of(ALL).anyMatch(candidate -> type.isAssignableFrom(candidate.type));
  }

  /** A version as a property of this declared type takes it. */
  public static Object box(Class<?> declared, long version) {
    return Stream.of(ALL)
        .filter(candidate -> declared.isAssignableFrom(candidate.type))
        .findFirst()
        .orElseGet(() -> of(declared))
        .box(version);
  }

  long unbox(Object value) {
    if (this != BIG_INTEGER && this != BIG_DECIMAL) {
      return ((Number) value).longValue();
    }
    try {
      return value instanceof BigInteger integer
          ? integer.longValueExact()
          : ((BigDecimal) value).longValueExact();
    } catch (ArithmeticException e) {
      throw new InvalidGuardException(
          "The version is not a whole number that fits in 64 bits. Use a BIGINT column.", e);
    }
  }

  Object box(long version) {
    return box.apply(version);
  }
}
