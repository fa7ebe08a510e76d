package io.github.mybatisidempotent.internal.sql;

import java.util.ArrayList;
import java.util.List;

/**
 * A {@code version = ?} that the user wrote, and that every row must pass to match the WHERE.
 *
 * @param source the index of its placeholder, or -1 if it has a literal, as ${version} gives
 */
record VersionCheck(Span span, int source) {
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
