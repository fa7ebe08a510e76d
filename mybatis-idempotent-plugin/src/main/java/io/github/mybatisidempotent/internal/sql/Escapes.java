package io.github.mybatisidempotent.internal.sql;

import java.util.List;

/** The quotes within which a backslash escapes the next character. A server setting decides. */
enum Escapes {
  /** The standard, PostgreSQL's default, and MySQL's {@code NO_BACKSLASH_ESCAPES}. */
  NONE,
  /** MySQL's {@code ANSI_QUOTES}, and PostgreSQL without {@code standard_conforming_strings}. */
  SINGLE_QUOTES,
  /** MySQL's default. */
  BOTH_QUOTES;

  private static final List<Escapes> MYSQL = List.of(BOTH_QUOTES, SINGLE_QUOTES, NONE);
  private static final List<Escapes> OTHERS = List.of(NONE, SINGLE_QUOTES);

  /** The modes that a server may be in, its default first. */
  static List<Escapes> of(Syntax syntax) {
    return switch (syntax) {
      case MYSQL, MARIADB -> MYSQL;
      case POSTGRESQL, STANDARD -> OTHERS;
      case H2 -> List.of(NONE);
    };
  }

  boolean applyWithin(char quote) {
    return quote == '\'' ? this != NONE : quote == '"' && this == BOTH_QUOTES;
  }
}
