package io.github.mybatisidempotent.internal.sql;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.stream.Stream;

/** Finds the writes of SQL whose database is not known yet. */
public final class AnyDatabase {
  private static final List<Syntax> RULES =
      List.of(Syntax.MYSQL, Syntax.MARIADB, Syntax.POSTGRESQL, Syntax.H2);

  /** With these, a comment, a string or a statement may end elsewhere on another database. */
  private static final List<String> READ_DIFFERENTLY =
      List.of("#", "$", "\\", "--", "/*", "//", ";");

  private static final List<String> BEFORE_A_TABLE = List.of("UPDATE", "FROM", "INTO");

  private record Guess(TableWrites read, boolean suits) {}

  private AnyDatabase() {}

  /** Reads it by the first rules that suit it. Throws {@link UnsafeSqlException} if none can. */
  public static TableWrites read(String sql) {
    TableWrites first = null;
    UnsafeSqlException failure = null;
    for (Syntax syntax : RULES) {
      try {
        Guess guess =
            Readings.agreed(sql, syntax, t -> new Guess(TableWrites.of(t), suitsItsRules(t)));
        if (guess.suits) {
          return guess.read;
        }
        first = first == null ? guess.read : first;
      } catch (UnsafeSqlException e) {
        failure = e;
      }
    }
    if (first == null) {
      throw requireNonNull(failure);
    }
    return first;
  }

  /** As {@link TableWrites#readOrOpaque}, in each way that may show other tables. */
  public static Stream<TableWrites> everyReading(String sql) {
    String targets = Mentions.allTargetsOf(sql);
    boolean plainHead = targets.length() < sql.length();
    boolean alike =
        (plainHead && Mentions.namesAnOverwrite(targets))
            || (READ_DIFFERENTLY.stream().noneMatch(sql::contains)
                && !sql.strip().regionMatches(true, 0, "SET", 0, 3));
    return alike
        ? Stream.of(TableWrites.orOpaque(sql, AnyDatabase::read))
        : RULES.stream().map(syntax -> TableWrites.readOrOpaque(sql, syntax));
  }

  /** False if the tokens show what another database takes for a comment or a keyword. */
  private static boolean suitsItsRules(Tokens t) {
    for (int i = 0; i + 1 < t.size(); i++) {
      boolean comment =
          t.end(i) == t.start(i + 1)
              && ((t.is(i, '-') && t.is(i + 1, '-'))
                  || ((t.is(i, '/') || t.is(i, '*')) && t.is(i + 1, '/')));
      boolean keyword =
          (t.syntax.isMySqlFamily() && t.is(i + 1, "ONLY") && t.isAny(i, BEFORE_A_TABLE))
              || (t.syntax == Syntax.MYSQL
                  && t.is(i, "SET")
                  && t.is(i + 1, "STATEMENT")
                  && t.isName(i + 2));
      if (comment || keyword) {
        return false;
      }
    }
    return true;
  }
}
