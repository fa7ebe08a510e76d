package io.github.mybatisidempotent.internal.sql;

/** What a token is. */
enum Kind {
  /** A keyword or an unquoted identifier. */
  WORD,
  /** An unquoted identifier that a dot keeps from being a keyword, as in {@code t.order}. */
  MEMBER,
  /** A quoted identifier. On MySQL, one in double quotes is a string in most modes. */
  QUOTED,
  /** A string, a number or a session variable. */
  VALUE,
  PLACEHOLDER,
  /** A round, square or curly opening bracket. */
  OPEN,
  CLOSE,
  /** One character of punctuation or of an operator, or pgjdbc's {@code ??}. */
  SYMBOL,
  /** What lies before the first token and after the last. */
  NONE
}
