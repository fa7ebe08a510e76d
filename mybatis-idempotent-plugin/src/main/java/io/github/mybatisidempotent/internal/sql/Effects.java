package io.github.mybatisidempotent.internal.sql;

import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What the text of any database's statement shows of its effect. */
public final class Effects {
  private static final List<String> READ_VERBS =
      List.of("SELECT", "VALUES", "TABLE", "SHOW", "DESC", "DESCRIBE", "SET");

  /** MySQL, MariaDB and H2 commit before each of these. */
  private static final List<String> DDL_VERBS =
      List.of(
          "CREATE",
          "ALTER",
          "DROP",
          "RENAME",
          "TRUNCATE",
          "GRANT",
          "REVOKE",
          "LOCK",
          "ANALYZE",
          "OPTIMIZE",
          "REPAIR",
          "FLUSH");

  private Effects() {}

  /** False for a procedure, and for a query with a write in brackets. A function shows nothing. */
  public static boolean onlyReads(String sql) {
    return holds(sql, t -> t.isAny(Outline.of(t).verb(), READ_VERBS));
  }

  /** Whether a count of 0 means that nothing was written. */
  public static boolean countsAllWrites(String sql) {
    return holds(sql, t -> t.isAny(Outline.of(t).verb(), Outline.WRITE_VERBS));
  }

  /** Whether it is a plain query, or an INSERT of given values that overwrites nothing. */
  public static boolean locksNoStoredRow(String sql) {
    return holds(
        sql,
        t -> {
          int verb = Outline.of(t).verb();
          List<String> locking =
              t.is(verb, "INSERT") ? List.of("UPDATE", "SELECT") : List.of("UPDATE", "SHARE");
          return t.isAny(verb, List.of("SELECT", "INSERT"))
              && IntStream.range(0, t.size()).noneMatch(i -> t.isAny(i, locking));
        });
  }

  /** Whether one of its statements commits or rolls back. A procedure shows nothing. */
  public static boolean endsTransaction(String sql, Syntax syntax) {
    return Readings.agreedOr(
        false,
        sql,
        syntax,
        t ->
            IntStream.range(0, t.size())
                .anyMatch(i -> (i == 0 || t.is(i - 1, ';')) && endsTransaction(t, i, syntax)));
  }

  private static boolean endsTransaction(Tokens t, int verb, Syntax syntax) {
    if (t.is(verb, "ROLLBACK")) {
      return !t.is(verb + 1, "TO") && !t.is(verb + 2, "TO");
    }
    if (syntax == Syntax.POSTGRESQL) {
      return t.is(verb, "COMMIT");
    }
    boolean temporary =
        syntax.isMySqlFamily() && (t.is(verb + 1, "TEMPORARY") || t.is(verb + 3, "TEMPORARY"));
    return t.is(verb, "COMMIT") || t.is(verb, "START") || (t.isAny(verb, DDL_VERBS) && !temporary);
  }

  private static boolean holds(String sql, Predicate<Tokens> verb) {
    return Stream.of(Syntax.POSTGRESQL, Syntax.MYSQL)
        .anyMatch(
            syntax ->
                Readings.agreedOr(
                    false,
                    sql,
                    syntax,
                    t -> Outline.isSingle(t) && verb.test(t) && !hasInnerWrite(t)));
  }

  /** INSERT and REPLACE are functions too. */
  private static boolean hasInnerWrite(Tokens t) {
    return IntStream.range(1, t.size())
        .anyMatch(i -> t.is(i - 1, '(') && t.isAny(i, Outline.WRITE_VERBS) && !t.is(i + 1, '('));
  }
}
