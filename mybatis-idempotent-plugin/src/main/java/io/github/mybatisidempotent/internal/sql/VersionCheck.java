package io.github.mybatisidempotent.internal.sql;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/**
 * A {@code version = ?} that the user wrote, and that every row must pass to match the WHERE.
 *
 * @param source the index of its placeholder, or -1 if it has a literal, as ${version} gives
 */
record VersionCheck(Span span, int source) {
  private static final List<String> IN_A_COMPARISON = List.of("COALESCE", "IFNULL", "NVL", "IN");

  /** Finds them, in order, also within brackets that only AND joins to the rest. */
  static List<VersionCheck> find(Tokens t, Span where, VersionColumn version) {
    List<VersionCheck> checks = new ArrayList<>(1);
    for (Span term : Conjuncts.of(t, where)) {
      if (isCheck(t, term, version)) {
        checks.add(
            new VersionCheck(
                term,
                t.placeholderAt(term.from()) < t.placeholderAt(term.to())
                    ? t.placeholderAt(term.from())
                    : -1));
      }
    }

    return checks;
  }

  /**
   * Finds, in order, every test that equates the version alone with a value of the call, however
   * AND and OR join it to the rest.
   */
  static List<Span> comparisons(Tokens t, Span where, VersionColumn version) {
    List<Span> found = new ArrayList<>(1);
    for (Span test : Conjuncts.leaves(t, where)) {
      if (isCheck(t, test, version) || comparesVersionAlone(t, test, version)) {
        found.add(test);
      }
    }
    return found;
  }

  /**
   * The first mention of the version, in a join or in WHERE, that is neither such a comparison nor
   * a test for NULL; or -1. A SELECT that keeps it may miss the very rows that have changed.
   */
  static int otherMention(Clauses clauses, VersionColumn version) {
    Tokens t = clauses.t;
    Iterator<Span> tests =
        (clauses.where.isEmpty() ? List.<Span>of() : comparisons(t, clauses.where, version))
            .iterator();
    Span test = tests.hasNext() ? tests.next() : Span.EMPTY;
    for (Span span : List.of(clauses.tables, clauses.sources, clauses.where)) {
      int subqueryEnd = 0;
      for (int i = span.from(); i < span.to(); i = Math.max(i + 1, t.nameEnd(i))) {
        while (i >= test.to() && tests.hasNext()) {
          test = tests.next();
        }
        subqueryEnd =
            t.is(i, '(') && t.startsQuery(i + 1)
                ? Math.max(subqueryEnd, t.partner(i))
                : subqueryEnd;
        Span name = new Span(i, t.nameEnd(i));
        // In a subquery, a bare name is usually that of the subquery's own table.
        boolean ours =
            version.isNamedBy(name)
                && (i > subqueryEnd || name.length() > 1)
                && !t.is(name.to(), '(');
        boolean nullTest =
            t.is(name.to(), "IS") && (t.is(name.to() + 1, "NULL") || t.is(name.to() + 2, "NULL"));
        if (ours && !nullTest && (i < test.from() || i >= test.to())) {
          return i;
        }
      }
    }
    return -1;
  }

  /** As in {@code COALESCE(version, 0) = ?} or {@code version IN (?)}. */
  private static boolean comparesVersionAlone(Tokens t, Span test, VersionColumn version) {
    boolean named = false;
    for (int i = test.from(); i < test.to(); i = Math.max(i + 1, t.nameEnd(i))) {
      boolean ours = version.isNamedBy(new Span(i, t.nameEnd(i)));
      named |= ours;
      boolean nullSafe = t.is(i, '<') && t.is(i + 1, '=') && t.is(i + 2, '>');
      i += nullSafe ? 2 : 0;
      boolean allowed =
          t.isName(i)
              ? ours || t.isAny(i, IN_A_COMPARISON)
              : nullSafe || t.kind(i) != Kind.SYMBOL || PlainValues.isSymbol(t, i, "=,");
      if (!allowed) {
        return false;
      }
    }
    return named
        && t.find(test.from(), test.to(), i -> t.is(i, '=') || t.is(i, "IN")) < test.to()
        && t.executable.avoid(new Span(test.from() - 1, test.to()));
  }

  private static boolean isCheck(Tokens t, Span term, VersionColumn version) {
    int equals = t.find(term.from(), term.to(), i -> t.is(i, '='));
    if (equals == term.to()) {
      return false;
    }
    Span left = new Span(term.from(), equals);
    Span right = new Span(equals + 1, term.to());
    return ((version.isNamedBy(left) && isValue(t, right))
            || (isValue(t, left) && version.isNamedBy(right)))
        && t.executable.avoid(new Span(term.from() - 1, term.to()));
  }

  /** A placeholder or a literal, bare or with a cast to a type of one word. */
  private static boolean isValue(Tokens t, Span span) {
    int first = span.from();
    int length = span.to() - first;
    boolean cast = length == 6 && t.is(first, "CAST") && t.is(first + 3, "AS");
    Kind kind = t.kind(cast ? first + 2 : first);
    return (kind == Kind.PLACEHOLDER || kind == Kind.VALUE)
        && (cast || length == 1 || (length == 4 && t.is(first + 1, ':') && t.is(first + 2, ':')));
  }
}
