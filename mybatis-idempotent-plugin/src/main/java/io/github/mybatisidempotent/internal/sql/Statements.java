package io.github.mybatisidempotent.internal.sql;

import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Questions about a statement of any kind. */
public final class Statements {
  private static final List<String> BEFORE_TARGET =
      List.of(
          "LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "QUICK", "IGNORE", "INTO", "FROM", "ONLY");

  private Statements() {}

  /** Whether the verb is a write's. A procedure or DDL is none, since it could commit by itself. */
  public static boolean isWrite(String verb) {
    return Outline.WRITE_VERBS.contains(verb);
  }

  /** The {@link #verb} of a statement that may have RETURNING, before its database is known. */
  public static String verb(String sql) {
    return verb(sql, Syntax.POSTGRESQL);
  }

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
          int verb = Outline.of(t).verb();
          return t.kind(verb) == Kind.WORD ? t.text(verb).toUpperCase(Locale.ROOT) : "";
        });
  }

  /**
   * The first name after the verb and its modifiers, as written. For most writes it is the table.
   */
  public static Optional<String> target(String sql, Syntax syntax) {
    return Readings.agreedOr(Optional.empty(), sql, syntax, Statements::target);
  }

  private static Optional<String> target(Tokens t) {
    int name = t.find(Outline.of(t).verb() + 1, Outline.end(t), i -> !t.isAny(i, BEFORE_TARGET));
    return t.isName(name)
        ? Optional.of(PlainValues.text(t, name, t.nameEnd(name)))
        : Optional.empty();
  }

  /** Whether the SQL is readable and is one statement. Semicolons may follow it. */
  public static boolean isSingle(String sql, Syntax syntax) {
    return Readings.agreedOr(false, sql, syntax, t -> Outline.end(t) > 0 && Outline.isSingle(t));
  }

  /**
   * Whether the first statement has a RETURNING clause of its own.
   *
   * @throws UnsafeSqlException if the SQL cannot be read
   */
  public static boolean returnsRows(String sql, Syntax syntax) {
    return Readings.agreed(sql, syntax, t -> Outline.of(t).returnsRows(t, Outline.end(t)));
  }
}
