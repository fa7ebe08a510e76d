package io.github.mybatisidempotent.internal.sql;

import java.util.Locale;

/**
 * One part of a name.
 *
 * @param name the text without its quotes
 * @param quote the quote around it, or {@link #PLAIN}
 */
record Identifier(String name, char quote) {
  static final char PLAIN = ' ';

  static Identifier of(Tokens t, int i) {
    String text = t.text(i);
    if (t.kind(i) != Kind.QUOTED) {
      return new Identifier(text, PLAIN);
    }
    return unquote(
        text.charAt(1) == '&' && Character.isLetter(text.charAt(0)) ? text.substring(2) : text);
  }

  static Identifier unquote(String text) {
    String quote = text.substring(0, 1);
    String name = text.substring(1, text.length() - 1).replace(quote + quote, quote);
    return new Identifier(name, text.charAt(0));
  }

  /** In the database's own quotes: to MySQL, a name in double quotes would be a string. */
  String toSql(Syntax syntax) {
    if (quote == PLAIN) {
      return name;
    }
    String mark =
        syntax.isMySqlFamily() ? "`" : syntax == Syntax.POSTGRESQL ? "\"" : String.valueOf(quote);
    return mark + name.replace(mark, mark + mark) + mark;
  }

  boolean matches(Identifier other, Syntax syntax) {
    return switch (syntax) {
      case MYSQL, MARIADB -> name.equalsIgnoreCase(other.name);
      case POSTGRESQL -> foldAscii().equals(other.foldAscii());
      // H2 folds to upper or to lower case, by a setting.
      case H2, STANDARD ->
          fold(true).equals(other.fold(true)) || fold(false).equals(other.fold(false));
    };
  }

  private String fold(boolean upper) {
    return quote == '"'
        ? name
        : upper ? name.toUpperCase(Locale.ROOT) : name.toLowerCase(Locale.ROOT);
  }

  private String foldAscii() {
    if (quote != PLAIN) {
      return name;
    }
    char[] folded = name.toCharArray();
    for (int i = 0; i < folded.length; i++) {
      folded[i] = folded[i] < 0x80 ? Character.toLowerCase(folded[i]) : folded[i];
    }
    return new String(folded);
  }
}
