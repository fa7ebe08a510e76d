package io.github.mybatisidempotent.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.internal.sql.RowInsert.Value;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RowInsertTest {
  @Test
  void eachValueKnowsItsPlaceholdersAndWhetherItMayBeNull() {
    String sql =
        "INSERT INTO t (a, b, c, d, e, f) VALUES"
            + " (?, CONCAT(?, 'x', ?), NULL, CAST(? AS INT), ?::uuid, NOW(3))";

    assertThat(RowInsert.read(sql, Syntax.POSTGRESQL).orElseThrow().values())
        .containsExactly(
            new Value("a", 0, 1, true, false),
            new Value("b", 1, 3, false, false),
            new Value("c", 3, 3, false, true),
            new Value("d", 3, 4, false, true),
            new Value("e", 4, 5, false, false),
            new Value("f", 5, 5, false, false));
  }

  @Test
  void rowIsRepeatedBeforeTheLastComment() {
    String sql = "INSERT INTO t (a, b) VALUES (? * 2, CURRENT_DATE) -- c";

    assertThat(RowInsert.read(sql, Syntax.H2).orElseThrow().repeated(2))
        .isEqualTo("INSERT INTO t (a, b) VALUES (? * 2, CURRENT_DATE),(? * 2, CURRENT_DATE) -- c");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "INSERT INTO t (a) VALUES (?), (?)",
        "INSERT INTO t (a) VALUES (?) RETURNING a",
        "INSERT INTO t VALUES (?)",
        "INSERT INTO t SET a = ?",
        "INSERT INTO t (a) VALUES (b)",
        "INSERT INTO t (a) VALUES (lower)",
        "INSERT INTO t (a) VALUES (@v)",
        "INSERT INTO t (a) VALUES (UUID())",
        "INSERT INTO t (a) VALUES (NOW(b))",
        "INSERT INTO t (a) VALUES (CAST(? AS CHAR) + b)",
        "INSERT INTO t (a) VALUES (?); SELECT 1",
        "INSERT IGNORE INTO t (a) VALUES (?)",
        "UPDATE t SET a = ?"
      })
  void anyOtherRowIsNotRepeated(String sql) {
    assertThat(RowInsert.read(sql, Syntax.MARIADB)).isEmpty();
  }
}
