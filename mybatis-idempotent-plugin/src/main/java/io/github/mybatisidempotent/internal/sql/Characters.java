package io.github.mybatisidempotent.internal.sql;

/** Where each run of characters ends, by one database's rules. Offsets in, offsets out. */
final class Characters {
  private final String sql;
  private final Syntax syntax;
  // MySQL and PostgreSQL take anything outside ASCII as a letter, a no-break space too.
  private final boolean unicodeSpaces;

  Characters(String sql, Syntax syntax) {
    this.sql = sql;
    this.syntax = syntax;
    unicodeSpaces = syntax == Syntax.H2 || syntax == Syntax.STANDARD;
  }

  /** The character at the offset, or NUL past the end. */
  char at(int i) {
    return i < sql.length() ? sql.charAt(i) : '\0';
  }

  boolean isSpace(char c) {
    return c <= ' ' || (c > 0x7f && unicodeSpaces && Character.isSpaceChar(c));
  }

  static boolean isDigit(char c) {
    return c >= '0' && c <= '9';
  }

  boolean isWordPart(char c) {
    return (c >= 'a' && c <= 'z')
        || (c >= 'A' && c <= 'Z')
        || isDigit(c)
        || c == '_'
        || c == '$'
        || (c > 0x7f && !isSpace(c));
  }

  int wordEnd(int i) {
    while (isWordPart(at(i))) {
      i++;
    }
    return i;
  }

  int digitsEnd(int i) {
    while (isDigit(at(i))) {
      i++;
    }
    return i;
  }

  int numberEnd(int i) {
    i = digitsEnd(i);
    if (at(i) == '.') {
      i = digitsEnd(i + 1);
    }
    if (at(i) == 'e' || at(i) == 'E') {
      int exponent = at(i + 1) == '+' || at(i + 1) == '-' ? i + 2 : i + 1;
      return isDigit(at(exponent)) ? digitsEnd(exponent) : i;
    }
    return i;
  }

  boolean startsLineComment(int i) {
    return switch (at(i)) {
      case '-' ->
          at(i + 1) == '-' && (!syntax.isMySqlFamily() || at(i + 2) <= ' ' || at(i + 2) == 0x7f);
      case '#' -> syntax.isMySqlFamily();
      case '/' -> at(i + 1) == '/' && syntax == Syntax.H2;
      default -> false;
    };
  }

  /** A lone carriage return ends no comment on MySQL and MariaDB. */
  int lineEnd(int i) {
    while (i < sql.length() && at(i) != '\n' && (at(i) != '\r' || syntax.isMySqlFamily())) {
      i++;
    }
    return i;
  }

  int blockCommentEnd(int start) {
    int depth = 1;
    for (int i = start + 2; i < sql.length(); i++) {
      if (at(i) == '*' && at(i + 1) == '/') {
        i++;
        if (--depth == 0) {
          return i + 1;
        }
      } else if (at(i) == '/' && at(i + 1) == '*' && !syntax.isMySqlFamily()) {
        i++;
        depth++;
      }
    }
    throw unclosed(start, "comment");
  }

  int quoteEnd(int start, boolean backslashEscapes) {
    char quote = at(start);
    for (int i = start + 1; i < sql.length(); i++) {
      char c = sql.charAt(i);
      if (c == quote && at(i + 1) != quote) {
        return i + 1;
      }
      if (c == quote || (c == '\\' && backslashEscapes)) {
        i++;
      }
    }
    throw unclosed(start, "quote");
  }

  /** PostgreSQL's {@code E'...'}, whose escapes go on in a string on the next line. */
  int escapeStringEnd(int quote) {
    while (true) {
      int end = quoteEnd(quote, true);
      boolean newLine = false;
      for (quote = end; quote < sql.length(); ) {
        if (startsLineComment(quote)) {
          quote = lineEnd(quote);
        } else if (isSpace(at(quote))) {
          newLine |= at(quote) == '\n' || at(quote) == '\r';
          quote++;
        } else {
          break;
        }
      }
      if (!newLine || at(quote) != '\'') {
        return end;
      }
    }
  }

  /** The end of the dollar-quoted string at the offset, or -1 if none starts there. */
  int dollarQuoteEnd(int start) {
    int tagEnd = start + 1;
    while (syntax != Syntax.H2 && at(tagEnd) != '$' && isWordPart(at(tagEnd))) {
      tagEnd++;
    }
    if (at(tagEnd) != '$') {
      return -1;
    }
    // A tag holds no dollar sign, so no character is compared twice.
    int length = tagEnd + 1 - start;
    for (int i = sql.indexOf('$', tagEnd + 1); i >= 0; i = sql.indexOf('$', i + 1)) {
      if (sql.regionMatches(i, sql, start, length)) {
        return i + length;
      }
    }
    throw unclosed(start, "dollar quote");
  }

  UnsafeSqlException unclosed(int start, String what) {
    return UnsafeSqlException.malformed(
        sql, start, "The SQL has a " + what + " that is never closed", "Close it");
  }
}
