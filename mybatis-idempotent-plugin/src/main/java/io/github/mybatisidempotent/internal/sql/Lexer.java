package io.github.mybatisidempotent.internal.sql;

/** Splits SQL into {@link Tokens} in one pass, as the given database would. */
final class Lexer {
  private static final int NONE = -1;

  private final String sql;
  private final Syntax syntax;
  private final boolean mysql;
  private final Characters chars;
  private final Tokens tokens;
  // Until a bracket closes, its partner is the bracket around it, so they form their own stack.
  private int openBracket = NONE;

  private Lexer(String sql, Syntax syntax, Escapes escapes) {
    this.sql = sql;
    this.syntax = syntax;
    mysql = syntax.isMySqlFamily();
    chars = new Characters(sql, syntax);
    tokens = new Tokens(sql, syntax, escapes);
  }

  static Tokens lex(String sql, Syntax syntax, Escapes escapes) {
    if (sql.length() > Tokens.MAX_LENGTH) {
      throw new UnsafeSqlException(
          "The SQL has " + sql.length() + " characters, and the limit is " + Tokens.MAX_LENGTH,
          "Bind large values with #{...}, or split the statement");
    }
    return new Lexer(sql, syntax, escapes).run();
  }

  private Tokens run() {
    for (int i = 0; i < sql.length(); ) {
      i = step(i);
    }
    if (openBracket != NONE) {
      throw chars.unclosed(tokens.start(openBracket), "bracket");
    }
    return tokens;
  }

  /** Reads what starts at the offset, and returns the offset after it. */
  private int step(int i) {
    char c = sql.charAt(i);
    if (chars.isSpace(c)) {
      return i + 1;
    }
    if (chars.startsLineComment(i)) {
      tokens.setEndsInLineComment(true);
      return chars.lineEnd(i);
    }
    return switch (c) {
      case '\'' -> add(Kind.VALUE, i, quoteEnd(i));
      case '"' -> add(Kind.QUOTED, i, quoteEnd(i));
      case '`' -> syntax == Syntax.POSTGRESQL ? symbol(i) : add(Kind.QUOTED, i, quoteEnd(i));
      case '/' -> chars.at(i + 1) == '*' ? blockComment(i) : symbol(i);
      case '(', '[', '{' -> open(i);
      case ')' -> close(i, '(');
      case ']' -> close(i, '[');
      case '}' -> close(i, '{');
      case '?' -> questionMark(i);
      case '$' -> mysql ? word(i) : dollar(i);
      case '@' -> syntax == Syntax.POSTGRESQL ? symbol(i) : variable(i);
      case '\\' -> backslash(i);
      case '.' -> Characters.isDigit(chars.at(i + 1)) && !touchesName(i) ? number(i) : symbol(i);
      default -> Characters.isDigit(c) ? number(i) : chars.isWordPart(c) ? word(i) : symbol(i);
    };
  }

  private int add(Kind kind, int start, int end) {
    tokens.add(kind, start, end);
    return end;
  }

  private int symbol(int i) {
    return add(Kind.SYMBOL, i, i + 1);
  }

  private int quoteEnd(int i) {
    return chars.quoteEnd(i, tokens.escapes.applyWithin(sql.charAt(i)));
  }

  private boolean touchesName(int i) {
    int last = tokens.size() - 1;
    return mysql && tokens.isName(last) && tokens.end(last) == i;
  }

  private boolean followsDot() {
    return tokens.is(tokens.size() - 1, '.');
  }

  private int word(int i) {
    char first = sql.charAt(i);
    if ((first == 'E' || first == 'e') && chars.at(i + 1) == '\'' && syntax == Syntax.POSTGRESQL) {
      return add(Kind.VALUE, i, chars.escapeStringEnd(i + 1));
    }
    if ((first == 'U' || first == 'u') && chars.at(i + 1) == '&' && !mysql) {
      char quote = chars.at(i + 2);
      if (quote == '\'' || quote == '"') {
        return add(quote == '"' ? Kind.QUOTED : Kind.VALUE, i, chars.quoteEnd(i + 2, false));
      }
    }
    int end = chars.wordEnd(i);
    boolean qualifies = mysql && chars.at(end) == '.' && chars.isWordPart(chars.at(end + 1));
    return add(qualifies || followsDot() ? Kind.MEMBER : Kind.WORD, i, end);
  }

  private int number(int i) {
    int end = chars.numberEnd(i);
    // A MySQL identifier may start with digits: 2fa is a name, while 2.0WHERE is two tokens.
    boolean name =
        mysql
            && sql.charAt(i) != '.'
            && (followsDot() || (end == chars.digitsEnd(i) && chars.isWordPart(chars.at(end))));
    return name ? word(i) : add(Kind.VALUE, i, end);
  }

  private int variable(int i) {
    int end = chars.wordEnd(i + 1);
    while (mysql && chars.at(end) == '.') {
      end = chars.wordEnd(end + 1);
    }
    return add(end == i + 1 ? Kind.SYMBOL : Kind.VALUE, i, end);
  }

  private int questionMark(int i) {
    if (syntax == Syntax.POSTGRESQL && chars.at(i + 1) == '?') {
      return add(Kind.SYMBOL, i, i + 2);
    }
    rejectNumberedParameter(i);
    return add(Kind.PLACEHOLDER, i, i + 1);
  }

  private int dollar(int i) {
    rejectNumberedParameter(i);
    int end = chars.dollarQuoteEnd(i);
    return end < 0 ? word(i) : add(Kind.VALUE, i, end);
  }

  private void rejectNumberedParameter(int i) {
    if (Characters.isDigit(chars.at(i + 1))) {
      throw UnsafeSqlException.at(
          sql,
          i,
          "The SQL has a numbered parameter, which cannot be mixed with plain ones",
          "Write each parameter as #{...}");
    }
  }

  private int backslash(int i) {
    if (mysql && chars.at(i + 1) == 'N') {
      return add(Kind.VALUE, i, i + 2); // NULL, on MariaDB
    }
    throw UnsafeSqlException.malformed(
        sql, i, "The SQL has a backslash outside quotes", "Remove it, or check the quotes");
  }

  private int open(int i) {
    tokens.add(Kind.OPEN, i, openBracket);
    openBracket = tokens.size() - 1;
    return i + 1;
  }

  private int close(int i, char opener) {
    if (!tokens.is(openBracket, opener)) {
      throw UnsafeSqlException.malformed(
          sql, i, "The SQL closes a bracket that is not open", "Balance the brackets");
    }
    int outer = tokens.partner(openBracket);
    tokens.setPartner(openBracket, tokens.size());
    openBracket = outer;
    return add(Kind.CLOSE, i, i + 1);
  }

  private int blockComment(int i) {
    int end = chars.blockCommentEnd(i);
    if (mysql && chars.at(i + 2) == '!') {
      executableComment(i, i + 3, end);
    } else if (syntax == Syntax.MARIADB && sql.startsWith("M!", i + 2)) {
      executableComment(i, i + 4, end);
    }
    tokens.setEndsInLineComment(false);
    return end;
  }

  /** The content must be whole in itself, so that the SQL around it reads the same without it. */
  private void executableComment(int start, int content, int end) {
    int digits = chars.digitsEnd(content) - content;
    int i = digits < 5 ? content : content + Math.min(digits, 6);
    int outerBracket = openBracket;
    while (i < end - 2) {
      char c = sql.charAt(i);
      boolean closesOuter = (c == ')' || c == ']' || c == '}') && openBracket == outerBracket;
      if (c == '?' || c == ';' || closesOuter || sql.startsWith("/*", i)) {
        break;
      }
      i = step(i);
    }
    if (i != end - 2 || openBracket != outerBracket) {
      throw UnsafeSqlException.at(
          sql,
          start,
          "An executable comment holds a parameter, a semicolon, a comment, or half of a pair of"
              + " quotes or brackets, so the statement depends on whether the server runs it",
          "Write its content as plain SQL");
    }
    tokens.executable.add(start, end);
  }
}
