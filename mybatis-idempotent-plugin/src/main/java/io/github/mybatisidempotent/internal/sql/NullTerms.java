package io.github.mybatisidempotent.internal.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.Stream;

/**
 * How the NULLs among a condition's values can keep it from ever being true. Immutable.
 *
 * @param all whether every part must be stopped, as under OR, and not just one
 * @param placeholders the parts that are a value
 */
public record NullTerms(boolean all, List<Integer> placeholders, List<NullTerms> parts) {
  /** A term with one of these may be written to take a NULL. */
  private static final List<String> TAKE_NULL =
      List.of("IS ISNULL NOTNULL CASE COALESCE IFNULL NULLIF NVL NVL2 IF CONCAT_WS".split(" "));

  /** Whether no row can match. */
  public boolean neverMatch(IntPredicate isNull) {
    Stream<Boolean> stopped =
        Stream.concat(
            placeholders.stream().map(isNull::test),
            parts.stream().map(part -> part.neverMatch(isNull)));
    return all ? stopped.allMatch(is -> is) : stopped.anyMatch(is -> is);
  }

  static NullTerms of(Tokens t, Span span) {
    if (t.isBracketed(span)) {
      return of(t, t.inside(span.from()));
    }
    List<Span> terms = Conjuncts.of(t, span);
    if (terms.equals(List.of(span))) {
      return term(t, span);
    }
    List<Span> choices = choices(t, span);
    if (choices.size() > 1) {
      return join(true, t, choices);
    }
    // Conjuncts leaves out an OR in brackets, which is a term like any other here.
    List<Span> all = new ArrayList<>(terms);
    for (int i = span.from(); i < span.to(); i = t.next(i)) {
      Span group = new Span(i, t.next(i));
      if (t.is(i, '(')
          && (i == span.from() || t.is(i - 1, "AND"))
          && (group.to() == span.to() || t.is(group.to(), "AND"))) {
        all.add(group);
      }
    }
    return join(false, t, all);
  }

  private static List<Span> choices(Tokens t, Span span) {
    List<Span> choices = new ArrayList<>();
    int start = span.from();
    int cases = 0;
    for (int i = start; i < span.to(); i = t.next(i)) {
      if (t.is(i, "CASE")) {
        cases++;
      } else if (cases > 0) {
        cases -= t.is(i, "END") && t.followsOperand(i) ? 1 : 0;
      } else if (t.is(i, "OR")) {
        choices.add(new Span(start, i));
        start = i + 1;
      }
    }
    choices.add(new Span(start, span.to()));
    return choices;
  }

  private static NullTerms term(Tokens t, Span term) {
    int in = t.find(term.from(), term.to(), i -> t.is(i, "IN") && !t.is(i - 1, "NOT"));
    if (in < term.to() && t.isBracketed(new Span(in + 1, term.to()))) {
      return new NullTerms(
          false,
          List.of(),
          List.of(term(t, new Span(term.from(), in)), join(true, t, t.items(t.inside(in + 1)))));
    }
    List<Integer> placeholders = new ArrayList<>();
    for (int i = term.from(); i < term.to(); i++) {
      if (t.isAny(i, TAKE_NULL) || (t.is(i, '=') && t.is(i + 1, '>'))) {
        return join(false, t, List.of());
      }
      if (t.kind(i) == Kind.PLACEHOLDER) {
        placeholders.add(t.placeholderAt(i));
      }
    }
    return new NullTerms(false, placeholders, List.of());
  }

  private static NullTerms join(boolean all, Tokens t, List<Span> parts) {
    return new NullTerms(all, List.of(), parts.stream().map(part -> of(t, part)).toList());
  }
}
