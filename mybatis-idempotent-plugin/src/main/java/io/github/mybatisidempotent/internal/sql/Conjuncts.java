package io.github.mybatisidempotent.internal.sql;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Splits a condition into the terms that a row must all pass. */
final class Conjuncts {
  private Conjuncts() {}

  /** Finds them, in order, also within brackets that only AND joins to the rest. */
  static List<Span> of(Tokens t, Span condition) {
    return split(t, condition, false);
  }

  /** Finds the tests that AND and OR join, in order and at any depth of brackets. */
  static List<Span> leaves(Tokens t, Span condition) {
    return split(t, condition, true);
  }

  private static List<Span> split(Tokens t, Span condition, boolean atOr) {
    List<Span> terms = new ArrayList<>();
    IntList pending = new IntList(8);
    addConjuncts(t, condition, atOr, pending);
    while (pending.size() > 0) {
      int to = pending.removeLast();
      Span term = new Span(pending.removeLast(), to);
      if (t.isBracketed(term)) {
        addConjuncts(t, t.inside(term.from()), atOr, pending);
      } else {
        terms.add(term);
      }
    }
    terms.sort(Comparator.comparingInt(Span::from));
    return terms;
  }

  /** Adds the bounds of each term between ANDs, or nothing if a looser operator is among them. */
  private static void addConjuncts(Tokens t, Span span, boolean atOr, IntList terms) {
    if (t.startsQuery(span.from())) {
      return;
    }
    boolean mysql = t.syntax.isMySqlFamily();
    int before = terms.size();
    int start = span.from();
    int cases = 0;
    int betweens = 0;
    for (int i = start; i < span.to(); i = t.next(i)) {
      boolean ampersands = mysql && t.is(i, '&') && t.is(i + 1, '&');
      if (t.is(i, "CASE")) {
        cases++;
      } else if (cases > 0) {
        cases -= t.is(i, "END") && t.followsOperand(i) ? 1 : 0;
      } else if (isLooserThanAnd(t, i) && !(atOr && t.is(i, "OR"))) {
        while (terms.size() > before) {
          terms.removeLast();
        }
        return;
      } else if (t.is(i, "BETWEEN")) {
        betweens++;
      } else if (t.is(i, "AND") && betweens > 0) {
        betweens--;
      } else if (t.is(i, "AND") || t.is(i, "OR") || ampersands) {
        terms.add(start);
        terms.add(i);
        start = ampersands ? i + 2 : i + 1;
      }
    }
    terms.add(start);
    terms.add(span.to());
  }

  private static boolean isLooserThanAnd(Tokens t, int i) {
    return t.is(i, "OR")
        || (t.is(i, ':') && t.is(i + 1, '='))
        || (t.syntax.isMySqlFamily() && (t.is(i, "XOR") || (t.is(i, '|') && t.is(i + 1, '|'))));
  }
}
