package io.github.mybatisidempotent.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TableListTest {
  private static Tokens lex(String sql, Syntax syntax) {
    return Lexer.lex(sql, syntax, Escapes.NONE);
  }

  private static TableList tables(Tokens t) {
    Clauses clauses = new Clauses(t);
    return new TableList(t, clauses.tables, clauses.outline.commonTables());
  }

  /** A question mark follows a table on an optional side, and ! one that cannot be written. */
  @ParameterizedTest
  @CsvSource(
      delimiterString = "->",
      textBlock =
          """
          a LEFT OUTER JOIN b ON x JOIN c ON y          -> a b? c
          a RIGHT OUTER JOIN b ON x                     -> a? b
          a LEFT JOIN b JOIN c ON x JOIN d ON y ON z    -> a b? c? d?
          a LEFT JOIN (b JOIN c ON x, d) ON y, e        -> a b? c? d? e
          a LEFT JOIN (b, c) JOIN d ON x ON y           -> a b? c? d?
          a NATURAL LEFT JOIN b, c                      -> a b? c
          a JOIN (b, c) ON x                            -> a b c
          a USE INDEX FOR JOIN (i) JOIN b               -> a b
          a, LATERAL (SELECT 1) b, f(1) c               -> a b! c!
          a, w, s.w                                     -> a w! s.w
          a, b partition                                -> a partition
          """)
  void tellsWhichTablesOfAJoinAreOptionalOrReadOnly(String join, String expected) {
    Tokens t = lex("WITH w AS (SELECT 1) UPDATE " + join + " SET n = 1 WHERE z", Syntax.MYSQL);

    assertThat(
            tables(t).all().stream()
                .map(
                    table ->
                        table.labelSql(t)
                            + (table.optional() ? "?" : "")
                            + (table.isWritable() ? "" : "!"))
                .collect(Collectors.joining(" ")))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = "->",
      textBlock =
          """
          TO y                     -> a
          TO y b                   -> b
          TO y AS b                -> b
          TO y + z                 -> a
          TO y + INTERVAL 1 DAY    -> a
          TO y + INTERVAL 1 DAY b  -> b
          """)
  void aliasAfterAPortionOfTimeIsToldFromItsLastWord(String end, String label) {
    Tokens t =
        lex("UPDATE a FOR PORTION OF p FROM x " + end + " SET n = 1 WHERE z", Syntax.MARIADB);

    assertThat(tables(t).all().get(0).labelSql(t)).isEqualTo(label);
  }

  @Test
  void aliasesThatDifferInCaseStayApart() {
    String sql = "UPDATE t a JOIN u A SET A.n = 1 WHERE z";

    assertThat(VersionedSql.guard(sql, Syntax.MYSQL, "version").write().sql())
        .endsWith("A.version = A.version + 1 WHERE (z) AND A.version = ?");
  }

  @Test
  void bareColumnOfAJoinGetsTheGuessedTablesLabelSoThatTheServerChecksTheGuess() {
    String sql = "UPDATE a JOIN b SET n = 1 WHERE z";

    assertThat(VersionedSql.guard(sql, Syntax.MYSQL, "version").write().sql())
        .contains("SET a.n = 1,");
    assertThat(VersionedSql.guard(sql, Syntax.MYSQL, "a.version").write().sql())
        .contains("SET n = 1,");
  }

  @Test
  void recursiveCommonTableIsNotTakenForTheTarget() {
    String sql = "WITH RECURSIVE w AS (SELECT 1) UPDATE w JOIN a SET n = 1 WHERE z";

    assertThat(VersionedSql.guard(sql, Syntax.MYSQL, "version").write().sql())
        .endsWith("AND a.version = ?");
  }
}
