package io.github.mybatisidempotent.internal.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * A condition on one table's rows. Immutable.
 *
 * @param text without a WHERE before it, or comments and semicolons around it
 * @param equalities terms that every matching row meets; there may be others
 * @param comparisons its terms {@code column = constant}, under OR too, and those with {@code <=}
 *     or {@code >=} and a placeholder
 * @param names every word that could be a column, as written
 */
public record Condition(
    Fragment text,
    List<Equality> equalities,
    List<Equality> comparisons,
    List<String> names,
    NullTerms nulls,
    boolean hasSubquery) {
  private static final List<String> TAILS = List.of("LIMIT", "FETCH", "UNION", "HAVING");

  /** A term that a column equal to a constant meets. It is exact if no other value does. */
  public record Equality(String column, Fragment value, boolean exact) {}

  /**
   * Reads a condition.
   *
   * @throws UnsafeSqlException if it is empty, cannot be read, or is more than a condition
   */
  public static Condition read(String sql, Syntax syntax) {
    return Readings.agreed(sql, syntax, Condition::read);
  }

  private static Condition read(Tokens t) {
    int end = Outline.end(t);
    Span all = new Span(t.is(0, "WHERE") ? 1 : 0, end);
    if (all.isEmpty()) {
      throw new UnsafeSqlException("The where is empty", "Say which rows count as the same");
    }
    int extra = t.find(all.from(), end, i -> startsTail(t, i));
    if (extra < end || Outline.secondStatement(t, end) < t.size() || !t.executable.avoid(all)) {
      throw t.refuse(
          extra,
          "The where holds more than a condition",
          "Leave out ORDER BY, LIMIT, executable comments and further statements");
    }
    return new Condition(
        Fragment.of(t, all),
        equalities(t, all, column -> true),
        comparisons(t, all),
        names(t, all),
        NullTerms.of(t, all),
        IntStream.range(0, end).anyMatch(i -> t.is(i, '(') && t.startsQuery(i + 1)));
  }

  static List<String> names(Tokens t, Span span) {
    return IntStream.range(span.from(), span.to()).filter(t::isName).mapToObj(t::text).toList();
  }

  private static List<Equality> comparisons(Tokens t, Span all) {
    List<Equality> found = new ArrayList<>();
    for (Span term : Conjuncts.leaves(t, all)) {
      found.addAll(equalities(t, term, column -> true));
      int name = t.nameEnd(term.from());
      if (name > term.from() && t.kind(term.last()) == Kind.PLACEHOLDER) {
        String operator = PlainValues.text(t, name, term.last()).toUpperCase(Locale.ROOT);
        boolean exact = operator.equals("<=>") || operator.equals("ISNOTDISTINCTFROM");
        if (exact || operator.equals("<=") || operator.equals(">=")) {
          Fragment value = Fragment.of(t, new Span(term.last(), term.to()));
          found.add(new Equality(t.text(name - 1), value, exact));
        }
      }
    }
    return found;
  }

  static boolean startsTail(Tokens t, int i) {
    return t.is(i + 1, "BY") || (t.isAny(i, TAILS) && i > 0 && t.followsOperand(i));
  }

  /** The terms {@code column = constant} of a condition, for the columns that are wanted. */
  static List<Equality> equalities(Tokens t, Span span, Predicate<Span> wanted) {
    List<Equality> all = new ArrayList<>();
    BiConsumer<Span, Span> found =
        (column, value) -> {
          if (!column.isEmpty()
              && !value.isEmpty()
              && t.nameEnd(column.from()) == column.to()
              && wanted.test(column)) {
            Fragment fragment = Fragment.of(t, value);
            if (fragment.isConstant()) {
              all.add(new Equality(t.text(column.last()), fragment, true));
            }
          }
        };
    for (Span term : span.isEmpty() ? List.<Span>of() : Conjuncts.of(t, span)) {
      if (t.executable.avoid(new Span(Math.max(0, term.from() - 1), term.to()))) {
        collect(t, term, found);
      }
    }
    return all;
  }

  private static void collect(Tokens t, Span term, BiConsumer<Span, Span> found) {
    int operator = t.find(term.from(), term.to(), i -> t.is(i, '=') || t.is(i, "IN"));
    Span left = new Span(term.from(), operator);
    Span right = new Span(operator + 1, term.to());
    if (t.is(operator, "IN") && t.isBracketed(right)) {
      found.accept(left, t.inside(right.from()));
    } else if (t.is(operator, '=') && t.isBracketed(left) && t.isBracketed(right)) {
      List<Span> lefts = t.items(t.inside(left.from()));
      List<Span> rights = t.items(t.inside(right.from()));
      boolean rows = !t.startsQuery(left.from() + 1) && !t.startsQuery(right.from() + 1);
      for (int i = 0; rows && lefts.size() == rights.size() && i < lefts.size(); i++) {
        found.accept(lefts.get(i), rights.get(i));
        found.accept(rights.get(i), lefts.get(i));
      }
    } else if (t.is(operator, '=')) {
      found.accept(left, right);
      found.accept(right, left);
    }
  }
}
