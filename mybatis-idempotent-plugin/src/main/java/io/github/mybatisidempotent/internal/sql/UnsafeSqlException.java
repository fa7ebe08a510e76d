package io.github.mybatisidempotent.internal.sql;

/**
 * SQL that cannot be read or cannot be protected. The message is a sentence with what was seen,
 * where, and the fix. It never quotes a string literal.
 */
public final class UnsafeSqlException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final boolean malformed;

  UnsafeSqlException(String seen, String fix) {
    this(seen, fix, false);
  }

  private UnsafeSqlException(String seen, String fix, boolean malformed) {
    super(seen + ". " + fix + ".");
    this.malformed = malformed;
  }

  /** SQL that the database might run, and that we cannot protect. */
  static UnsafeSqlException at(String sql, int offset, String seen, String fix) {
    return new UnsafeSqlException(seen + position(sql, offset), fix, false);
  }

  /** SQL that the database would reject as well. */
  static UnsafeSqlException malformed(String sql, int offset, String seen, String fix) {
    return new UnsafeSqlException(seen + position(sql, offset), fix, true);
  }

  boolean isMalformed() {
    return malformed;
  }

  private static String position(String sql, int offset) {
    int line = 1;
    int lineStart = 0;
    for (int i = 0; i < offset; i++) {
      char c = sql.charAt(i);
      if (c == '\n' || (c == '\r' && !sql.startsWith("\n", i + 1))) {
        line++;
        lineStart = i + 1;
      }
    }
    return " (line " + line + ", column " + (sql.codePointCount(lineStart, offset) + 1) + ")";
  }
}
