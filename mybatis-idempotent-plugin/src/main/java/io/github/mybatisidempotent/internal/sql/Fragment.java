package io.github.mybatisidempotent.internal.sql;

import java.util.List;

/**
 * A stretch of the user's SQL that can be copied into another statement.
 *
 * @param first the index, among the placeholders of the whole SQL, of its first one
 */
public record Fragment(String sql, int first, int placeholders, Form form) {
  private static final List<String> KEEP_NULL = List.of("LOWER", "UPPER", "TRIM");

  /** What a fragment is, as a value. */
  public enum Form {
    /** One placeholder, perhaps cast or with its case changed. It is NULL if its value is. */
    BOUND,
    LITERAL,
    NULL,
    DEFAULT,
    OTHER
  }

  static Fragment of(Tokens t, Span span) {
    return between(t, t.start(span.from()), t.end(span.last()), form(t, span));
  }

  /** The characters between two offsets, comments included. */
  static Fragment between(Tokens t, int from, int to) {
    return between(t, from, to, Form.OTHER);
  }

  private static Fragment between(Tokens t, int from, int to, Form form) {
    int first = t.placeholdersBefore(from);
    return new Fragment(t.sql.substring(from, to), first, t.placeholdersBefore(to) - first, form);
  }

  /** Whether it gives the same value wherever and whenever it is evaluated. */
  public boolean isConstant() {
    return form == Form.BOUND || form == Form.LITERAL;
  }

  private static Form form(Tokens t, Span span) {
    int i = span.from();
    int length = span.length();
    if (length > 3
        && t.is(i + length - 3, ':')
        && t.is(i + length - 2, ':')
        && t.isName(span.last())) {
      length -= 3;
    }
    if (length == 1) {
      return form(t, i);
    }
    if (length == 2 && t.is(i, '-') && form(t, i + 1) == Form.LITERAL) {
      return Form.LITERAL;
    }
    boolean wrapped =
        length > 3
            && t.isBracketed(new Span(i + 1, i + length))
            && t.kind(i + 2) == Kind.PLACEHOLDER
            && (t.is(i, "CAST") ? t.is(i + 3, "AS") : length == 4 && t.isAny(i, KEEP_NULL));
    return wrapped ? Form.BOUND : Form.OTHER;
  }

  private static Form form(Tokens t, int i) {
    if (t.kind(i) == Kind.PLACEHOLDER) {
      return Form.BOUND;
    }
    char first = t.sql.charAt(t.start(i));
    if (t.is(i, "NULL") || first == '\\') {
      return Form.NULL;
    }
    if (t.is(i, "DEFAULT")) {
      return Form.DEFAULT;
    }
    boolean literal =
        (t.kind(i) == Kind.VALUE && first != '@') || t.is(i, "TRUE") || t.is(i, "FALSE");
    return literal ? Form.LITERAL : Form.OTHER;
  }
}
