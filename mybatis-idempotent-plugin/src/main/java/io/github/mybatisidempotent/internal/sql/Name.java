package io.github.mybatisidempotent.internal.sql;

import java.util.ArrayList;
import java.util.List;

/** A dotted name, such as {@code shop.account.version}. It may have no parts. */
record Name(List<Identifier> parts) {
  static final Name NONE = new Name(List.of());

  /** The name that a span of identifiers and dots spells. */
  static Name of(Tokens t, Span span) {
    List<Identifier> parts = new ArrayList<>(2);
    for (int i = span.from(); i < span.to(); i += 2) {
      parts.add(Identifier.of(t, i));
    }
    return new Name(parts);
  }

  /** Reads the column of an annotation, which must mean the same to every database. */
  static Name ofColumn(String column) {
    String text = column.strip();
    List<Identifier> parts = new ArrayList<>(2);
    int end = -1;
    do {
      int start = end + 1;
      end = identifierEnd(text, start);
      if (end == start || (end < text.length() && text.charAt(end) != '.')) {
        throw new UnsafeSqlException(
            "The version column [" + column + "] is not a column name",
            "Give a plain, quoted or qualified name, such as version, \"Version\" or a.version");
      }
      String part = text.substring(start, end);
      parts.add(
          isQuote(part.charAt(0))
              ? Identifier.unquote(part)
              : new Identifier(part, Identifier.PLAIN));
    } while (end < text.length());
    return new Name(parts);
  }

  /** The offset after the identifier at {@code start}; {@code start} if there is none. */
  private static int identifierEnd(String text, int start) {
    int i = start;
    if (i < text.length() && isQuote(text.charAt(i))) {
      // A backslash would be an escape to some drivers and not to others.
      for (i++; i < text.length() && text.charAt(i) != '\\'; i++) {
        if (text.charAt(i) == text.charAt(start)
            && (++i == text.length() || text.charAt(i) != text.charAt(start))) {
          return i - start > 2 ? i : start;
        }
      }
      return start;
    }
    while (i < text.length()) {
      int c = text.codePointAt(i);
      boolean later = Character.isJavaIdentifierPart(c) && !Character.isIdentifierIgnorable(c);
      if (!(Character.isLetter(c) || c == '_' || (i > start && later))) {
        break;
      }
      i += Character.charCount(c);
    }
    return i;
  }

  private static boolean isQuote(char c) {
    return c == '"' || c == '`';
  }

  boolean isEmpty() {
    return parts.isEmpty();
  }

  Identifier last() {
    return parts.get(parts.size() - 1);
  }

  /** All but the last part. */
  Name qualifier() {
    return new Name(parts.subList(0, parts.size() - 1));
  }

  /** Whether the parts that both names have, from the right, are the same. */
  boolean matches(Name other, Syntax syntax) {
    int shared = Math.min(parts.size(), other.parts.size());
    for (int i = 1; i <= shared; i++) {
      if (!parts.get(parts.size() - i).matches(other.parts.get(other.parts.size() - i), syntax)) {
        return false;
      }
    }
    return shared > 0;
  }
}
