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
 * @param comparisons its terms {@code column = constant}, under OR too, and each column and
 *     placeholder that {@code <=}, {@code >=}, BETWEEN or IN compares
 * @param computed its other terms {@code x = y} that have a function or a cast, under OR too
 * @param names every word that could be a column, as written
 */
public record Condition(
    Fragment text,
    List<Equality> equalities,
    List<Equality> comparisons,
    List<Computed> computed,
    List<String> names,
    NullTerms nulls,
    boolean hasSubquery) {
  private static final List<String> TAILS = List.of("LIMIT", "FETCH", "UNION", "HAVING");

  /** A term that a column equal to a constant meets. It is exact if no other value does. */
  public record Equality(String column, Fragment value, boolean exact) {}

  /** A term such as {@code LOWER(email) = ?}, with every word of it that could be a column. */
  public record Computed(Fragment text, List<String> names) {}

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
        computed(t, all),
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
      int left = atomEnd(t, term.from());
      Span subject = new Span(term.from(), left);
      if (t.is(left, "BETWEEN")) {
        int and = atomEnd(t, left + 1);
        if (t.is(and, "AND")) {
          addPair(t, subject, new Span(left + 1, and), false, found);
          addPair(t, subject, new Span(and + 1, term.to()), false, found);
        }
      } else if (t.is(left, "IN") && t.isBracketed(new Span(left + 1, term.to()))) {
        List<Span> items = t.items(t.inside(left + 1));
        if (items.size() > 1) {
          items.forEach(item -> addPair(t, subject, item, true, found));
        }
      } else {
        int right = t.kind(term.last()) == Kind.PLACEHOLDER ? term.last() : left + 2;
        String operator =
            right < term.to() ? PlainValues.text(t, left, right).toUpperCase(Locale.ROOT) : "";
        boolean exact = operator.equals("<=>") || operator.equals("ISNOTDISTINCTFROM");
        if (exact || operator.equals("<=") || operator.equals(">=")) {
          addPair(t, subject, new Span(right, term.to()), exact, found);
        }
      }
    }
    return found;
  }

  /** Adds the two if one is a column and the other a placeholder. */
  private static void addPair(Tokens t, Span one, Span other, boolean exact, List<Equality> found) {
    boolean reversed = t.kind(one.from()) == Kind.PLACEHOLDER;
    Span column = reversed ? other : one;
    Span value = reversed ? one : other;
    if (!column.isEmpty()
        && t.nameEnd(column.from()) == column.to()
        && value.length() == 1
        && t.kind(value.from()) == Kind.PLACEHOLDER) {
      found.add(new Equality(t.text(column.last()), Fragment.of(t, value), exact));
    }
  }

  /** The token after the placeholder or the name at {@code i}; {@code i} if neither is there. */
  private static int atomEnd(Tokens t, int i) {
    return t.kind(i) == Kind.PLACEHOLDER ? i + 1 : t.nameEnd(i);
  }

  private static List<Computed> computed(Tokens t, Span all) {
    List<Computed> found = new ArrayList<>();
    for (Span term : Conjuncts.leaves(t, all)) {
      int operator = t.find(term.from(), term.to(), i -> t.is(i, '='));
      if (operator < term.to()
          && isOperand(t, new Span(term.from(), operator))
          && isOperand(t, new Span(operator + 1, term.to()))
          && equalities(t, term, column -> true).isEmpty()) {
        found.add(new Computed(Fragment.of(t, term), names(t, term)));
      }
    }
    return found;
  }

  /** A name, a placeholder or a function's result, perhaps cast. */
  private static boolean isOperand(Tokens t, Span span) {
    int i = span.from();
    int end = atomEnd(t, i);
    end = end > i && t.is(end, '(') ? t.next(end) : end;
    end = t.is(end, ':') && t.is(end + 1, ':') ? t.nameEnd(end + 2) : end;
    return end > i && end == span.to();
  }

  static boolean startsTail(Tokens t, int i) {
    return t.is(i + 1, "BY") || (t.isAny(i, TAILS) && i > 0 && t.followsOperand(i));
  }

  /** The terms {@code column = constant} of a condition, for the columns that are wanted. */
  static List<Equality> equalities(Tokens t, Span span, Predicate<Span> wanted) {
    return equalities(t, span, wanted, false);
  }

  /** With {@code converted}, also such terms as {@code id = UUID_TO_BIN(?)}. */
  static List<Equality> equalities(Tokens t, Span span, Predicate<Span> wanted, boolean converted) {
    List<Equality> all = new ArrayList<>();
    BiConsumer<Span, Span> found =
        (column, value) -> {
          if (!column.isEmpty()
              && !value.isEmpty()
              && t.nameEnd(column.from()) == column.to()
              && wanted.test(column)) {
            Fragment fragment = Fragment.of(t, value);
            if (fragment.isConstant()
                || (converted && fragment.placeholders() == 1 && isCall(t, value))) {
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

  private static boolean isCall(Tokens t, Span value) {
    int open = t.nameEnd(value.from());
    return open > value.from()
        && t.isBracketed(new Span(open, value.to()))
        && IntStream.range(open, value.to()).noneMatch(i -> t.is(i, "SELECT"));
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
