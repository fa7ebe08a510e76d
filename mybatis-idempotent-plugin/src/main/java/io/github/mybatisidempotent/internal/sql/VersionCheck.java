package io.github.mybatisidempotent.internal.sql;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * A {@code version = ?} that the user wrote, and that every row must pass to match the WHERE.
 *
 * @param source the index of its placeholder
 */
record VersionCheck(Span span, int source) {
  /** Finds them, in order, also within brackets that only AND joins to the rest. */
  static List<VersionCheck> find(Tokens t, Span where, VersionColumn version) {
    List<VersionCheck> checks = new ArrayList<>(1);
    for (Span term : Conjuncts.of(t, where)) {
      if (isCheck(t, term, version)) {
        checks.add(new VersionCheck(term, t.placeholderAt(term.from())));
      }
    }
    checks.sort(Comparator.comparingInt(VersionCheck::source));
    return checks;
  }

  private static boolean isCheck(Tokens t, Span term, VersionColumn version) {
    int first = term.from();
    int last = term.last();
    Span column = Span.EMPTY;
    if (t.kind(last) == Kind.PLACEHOLDER && t.is(last - 1, '=')) {
      column = new Span(first, last - 1);
    } else if (t.kind(first) == Kind.PLACEHOLDER && t.is(first + 1, '=')) {
      column = new Span(first + 2, term.to());
    }
    return version.isNamedBy(column) && t.executable.avoid(new Span(first - 1, term.to()));
  }
}
