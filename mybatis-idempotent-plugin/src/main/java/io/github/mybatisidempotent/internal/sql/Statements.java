package io.github.mybatisidempotent.internal.sql;

import java.util.Locale;

/** Questions about a statement of any kind. */
public final class Statements {
  private Statements() {}

  /**
   * The main verb of the first statement in upper case, past comments, brackets and WITH. It is
   * empty if no word stands there.
   *
   * @throws UnsafeSqlException if the SQL cannot be read
   */
  public static String verb(String sql, Syntax syntax) {
    return Readings.agreed(
        sql,
        syntax,
        t -> {
          int verb = Outline.read(t, 0, Outline.end(t)).verb();
          return t.kind(verb) == Kind.WORD ? t.text(verb).toUpperCase(Locale.ROOT) : "";
        });
  }

  /** Whether the SQL is readable and is one statement. Semicolons may follow it. */
  public static boolean isSingle(String sql, Syntax syntax) {
    try {
      return Readings.agreed(
          sql,
          syntax,
          t -> {
            int end = Outline.end(t);
            return end > 0 && Outline.secondStatement(t, end) == t.size();
          });
    } catch (UnsafeSqlException unreadable) {
      return false;
    }
  }

  /**
   * Whether the first statement has a RETURNING clause of its own.
   *
   * @throws UnsafeSqlException if the SQL cannot be read
   */
  public static boolean returnsRows(String sql, Syntax syntax) {
    return Readings.agreed(
        sql,
        syntax,
        t -> {
          int end = Outline.end(t);
          return Outline.read(t, 0, end).returnsRows(t, end);
        });
  }
}
