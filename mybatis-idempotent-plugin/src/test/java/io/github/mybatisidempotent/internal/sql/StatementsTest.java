package io.github.mybatisidempotent.internal.sql;

import static io.github.mybatisidempotent.internal.sql.Syntax.H2;
import static io.github.mybatisidempotent.internal.sql.Syntax.MARIADB;
import static io.github.mybatisidempotent.internal.sql.Syntax.MYSQL;
import static io.github.mybatisidempotent.internal.sql.Syntax.POSTGRESQL;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StatementsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          H2         | /* delete */ insert into a values (1)                              | INSERT
          H2         | ((select 1) union (select 2))                                      | SELECT
          MYSQL      | {call p(?)}                                                        | CALL
          MYSQL      | WITH a (x) AS (SELECT 1), b AS (SELECT 2) DELETE FROM c            | DELETE
          MARIADB    | SET STATEMENT max_statement_time = 1 FOR REPLACE a VALUES (1)      | REPLACE
          POSTGRESQL | WITH update AS NOT MATERIALIZED (DELETE FROM a) (SELECT 1)         | SELECT
          POSTGRESQL | WITH RECURSIVE a AS (SELECT 1) CYCLE x, y SET c USING p, b AS (SELECT 1) UPDATE t | UPDATE
          POSTGRESQL | -- nothing                                                         | ''
          POSTGRESQL | WITH a                                                             | ''
          """)
  void findsTheMainVerb(Syntax syntax, String sql, String verb) {
    assertThat(Statements.verb(sql, syntax)).isEqualTo(verb);
  }

  @ParameterizedTest
  @ValueSource(strings = {"SELECT ';'", "SELECT 1; ; -- a; b", "SELECT 'it\\'s; ok'"})
  void oneStatementIsSingle(String sql) {
    assertThat(Statements.isSingle(sql, MYSQL)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        ";",
        "SELECT 1; SELECT 2",
        "SELECT '",
        "SELECT 1 /*! ; SELECT 2 */",
        "SELECT 'a\\'; SELECT 1 -- '"
      })
  void severalOrUnreadableStatementsAreNot(String sql) {
    assertThat(Statements.isSingle(sql, MYSQL)).isFalse();
  }

  @Test
  void onlyTheStatementsOwnReturningCounts() {
    assertThat(Statements.returnsRows("INSERT INTO a VALUES (1) returning id", MARIADB)).isTrue();
    assertThat(Statements.returnsRows("INSERT INTO a DEFAULT VALUES RETURNING *", POSTGRESQL))
        .isTrue();
    assertThat(
            Statements.returnsRows(
                "WITH d AS (DELETE FROM a RETURNING *) INSERT INTO b TABLE d", POSTGRESQL))
        .isFalse();
    assertThat(Statements.returnsRows("INSERT INTO a SELECT 1 AS returning", POSTGRESQL)).isFalse();
    assertThat(Statements.returnsRows("UPDATE a SET returning = 1", H2)).isFalse();
  }

  @Test
  void targetIsTheFirstNameAfterTheVerbAndItsModifiers() {
    assertThat(Statements.target("INSERT IGNORE INTO s . `t` VALUES (1)", MYSQL)).hasValue("s.`t`");
    assertThat(Statements.target("UPDATE t SET a = 1", MYSQL)).hasValue("t");
    assertThat(Statements.target("UPDATE (t) SET a = 1", MYSQL)).isEmpty();
    assertThat(Statements.target("UPDATE t SET a = '", MYSQL)).isEmpty();
  }
}
