package io.github.mybatisidempotent.internal.bulk;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.dialect.RowRules;
import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.dialect.ValueKind;
import io.github.mybatisidempotent.internal.jdbc.JdbcCall;
import io.github.mybatisidempotent.internal.sql.Counters.Amount;
import io.github.mybatisidempotent.internal.sql.Counters.Limit;
import io.github.mybatisidempotent.internal.sql.Counters.Step;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One column that an UPDATE adds to, with all that limits it. Each call of a run finds the start
 * value plus the amounts of the calls before it, so each of its conditions is one on the start
 * value. Together they leave a range: from within it every call passes. Thread-safe.
 */
final class Counter {
  /** What a run of calls comes to. */
  record Total(
      BigDecimal sum, BigDecimal lowest, BigDecimal highest, Map<Limit, BigDecimal> offsets) {}

  final Step step;
  final List<Limit> limits = new ArrayList<>();
  private final boolean whole;
  private final int scale;
  private final BigDecimal unit;
  private final BigDecimal typeMin;
  private final BigDecimal typeMax;

  /** The values that the type and the table's checks let it take. */
  private final Range allowed;

  Counter(Step step, Column column, boolean whole, RowRules rules) {
    this.step = step;
    this.whole = whole;
    scale = whole ? 0 : column.scale();
    unit = BigDecimal.ONE.movePointLeft(scale);
    typeMax = BigDecimal.valueOf(column.largestInteger());
    typeMin = column.isUnsigned() ? BigDecimal.ZERO : typeMax.negate();
    allowed = new Range(typeMin, typeMax);
    for (RowRules.Bound bound : rules.bounds()) {
      if (bound.column().equalsIgnoreCase(column.name())) {
        allowed.require(bound.operator(), bound.value());
      }
    }
  }

  /** Null if an amount is no exact number, or if no start value lets all the rows pass. */
  @Nullable Total total(List<RecordedStatement> rows) {
    Range start = new Range(typeMin, typeMax);
    Map<Limit, BigDecimal> offsets = new HashMap<>();
    BigDecimal sum = BigDecimal.ZERO;
    for (RecordedStatement row : rows) {
      for (Limit limit : limits) {
        BigDecimal offset = value(limit.offset(), row);
        BigDecimal bound = value(limit.bound(), row);
        if (offset == null || bound == null) {
          return null;
        }
        BigDecimal shift = sum.add(offset);
        // Alone, a sum that leaves the type may be an error even in a condition.
        start.keepWithin(typeMin, typeMax, shift);
        if (limit.other() == null) {
          start.require(limit.operator(), bound.subtract(shift));
        } else {
          offsets.merge(
              limit, shift, limit.operator().startsWith("<") ? BigDecimal::max : BigDecimal::min);
        }
      }
      BigDecimal amount = value(step.amount(), row);
      // A driver may count only the rows that change.
      if (amount == null || amount.signum() == 0) {
        return null;
      }
      sum = sum.add(amount);
      start.keepWithin(allowed.min, allowed.max, sum);
    }
    boolean bindable =
        Stream.concat(Stream.of(sum), offsets.values().stream())
            .allMatch(number -> number.abs().compareTo(typeMax) <= 0);
    return bindable && start.min.compareTo(start.max) <= 0
        ? new Total(sum, start.min, start.max, offsets)
        : null;
  }

  /** The setter of one of a total's numbers. */
  JdbcCall setter(BigDecimal number) {
    return JdbcCall.setter(whole ? (Object) number.longValueExact() : number);
  }

  /** Null for a value with more digits than the column has, which each call would round. */
  private @Nullable BigDecimal value(Amount amount, RecordedStatement row) {
    BigDecimal number = amount.literal();
    if (amount.placeholder() >= 0) {
      JdbcCall setter = row.value(amount.placeholder());
      Object bound = setter.bound();
      ValueKind kind =
          bound == null || setter.arguments.length != 2 ? null : ValueKind.ofValue(bound);
      if (kind == null || !kind.isExactNumber()) {
        return null;
      }
      number =
          bound instanceof BigDecimal exact
              ? exact
              : BigDecimal.valueOf(((Number) requireNonNull(bound)).longValue());
    }
    if (number.scale() > scale || number.abs().compareTo(typeMax) > 0) {
      return null;
    }
    return amount.negated() ? number.negate() : number;
  }

  /** Both ends are included, and are values that the column can hold. */
  private final class Range {
    BigDecimal min;
    BigDecimal max;

    Range(BigDecimal min, BigDecimal max) {
      this.min = min;
      this.max = max;
    }

    void require(String operator, BigDecimal bound) {
      BigDecimal gap = operator.endsWith("=") ? BigDecimal.ZERO : unit;
      if (operator.startsWith(">")) {
        min = min.max(bound.add(gap).setScale(scale, RoundingMode.CEILING));
      } else {
        max = max.min(bound.subtract(gap).setScale(scale, RoundingMode.FLOOR));
      }
    }

    /** Keeps the values that lie between the two after the shift is added. */
    void keepWithin(BigDecimal low, BigDecimal high, BigDecimal shift) {
      min = min.max(low.subtract(shift));
      max = max.min(high.subtract(shift));
    }
  }
}
