package io.github.mybatisidempotent.internal.sql;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The arithmetic of an UPDATE: its assignments of the form {@code n = n + x}, and the conditions
 * that put a limit on a column. All names are as written, and it is for the caller to see which of
 * them are the same column.
 */
public record Counters(List<Step> steps, List<Limit> limits) {
  private static final Pattern NUMBER = Pattern.compile("\\d+(\\.\\d+)?");
  private static final List<String> ORDERINGS = List.of("<", "<=", ">", ">=");

  /**
   * A placeholder, or with -1 for that a literal number.
   *
   * @param negated whether a minus stands before it
   */
  public record Amount(int placeholder, BigDecimal literal, boolean negated) {
    static final Amount ZERO = new Amount(-1, BigDecimal.ZERO, false);
  }

  /** {@code column = column + amount}. The offsets are those of the sign and the amount. */
  public record Step(String column, Amount amount, int from, int to) {}

  /**
   * A whole condition: {@code column + offset operator bound}. If {@code other} is not null, that
   * column stands in the place of the bound.
   */
  public record Limit(
      String column,
      Amount offset,
      String operator,
      Amount bound,
      @Nullable String other,
      int from,
      int to) {}

  /** Takes the SQL of a {@link RowChange}. Empty if it has no step. */
  public static Optional<Counters> read(String sql, Syntax syntax) {
    return Readings.agreedOr(Optional.empty(), sql, syntax, Counters::read);
  }

  private static Optional<Counters> read(Tokens t) {
    Clauses clauses = new Clauses(t);
    List<Step> steps = new ArrayList<>();
    for (Assignment assignment : clauses.assignments()) {
      Span value = assignment.value();
      int sign = t.nameEnd(value.from());
      Amount amount = sign > value.from() && sign + 2 == value.to() ? signed(t, sign) : null;
      if (amount != null) {
        steps.add(
            new Step(
                PlainValues.text(t, value.from(), sign), amount, t.start(sign), t.end(sign + 1)));
      }
    }
    List<Limit> limits = new ArrayList<>();
    for (Span condition : Conjuncts.of(t, clauses.where)) {
      Limit limit = limit(t, condition);
      if (limit != null) {
        limits.add(limit);
      }
    }
    return steps.isEmpty() ? Optional.empty() : Optional.of(new Counters(steps, limits));
  }

  private static @Nullable Limit limit(Tokens t, Span condition) {
    int nameEnd = t.nameEnd(condition.from());
    Amount offset = signed(t, nameEnd);
    int start = offset == null ? nameEnd : nameEnd + 2;
    int right = t.is(start + 1, '=') ? start + 2 : start + 1;
    if (nameEnd == condition.from() || right >= condition.to()) {
      return null;
    }
    String operator = PlainValues.text(t, start, right);
    Amount bound = right == condition.last() ? amount(t, right, false) : null;
    if (!ORDERINGS.contains(operator) || (bound == null && t.nameEnd(right) != condition.to())) {
      return null;
    }
    return new Limit(
        PlainValues.text(t, condition.from(), nameEnd),
        offset == null ? Amount.ZERO : offset,
        operator,
        bound == null ? Amount.ZERO : bound,
        bound == null ? PlainValues.text(t, right, condition.to()) : null,
        t.start(condition.from()),
        t.end(condition.last()));
  }

  private static @Nullable Amount signed(Tokens t, int sign) {
    return PlainValues.isSymbol(t, sign, "+-") ? amount(t, sign + 1, t.is(sign, '-')) : null;
  }

  private static @Nullable Amount amount(Tokens t, int i, boolean negated) {
    if (t.kind(i) == Kind.PLACEHOLDER) {
      return new Amount(t.placeholderAt(i), BigDecimal.ZERO, negated);
    }
    return t.kind(i) == Kind.VALUE && NUMBER.matcher(t.text(i)).matches()
        ? new Amount(-1, new BigDecimal(t.text(i)), negated)
        : null;
  }
}
