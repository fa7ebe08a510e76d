package io.github.mybatisidempotent.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InsertSqlTest {
  @ParameterizedTest
  @CsvSource(
      delimiterString = "->",
      quoteCharacter = '~',
      textBlock =
          """
          H2         -> INSERT INTO t (a, b) VALUES (?, 1), (2, ?)                    -> t t [a, b] [?, 1][2, ?]
          MYSQL      -> insert low_priority s . t (t.a) value (?)                     -> s.t s.t [a] [?]
          MYSQL      -> INSERT INTO t PARTITION (p) (a) VALUES ROW(?), ROW(2) AS new  -> t t [a] [?][2]
          MYSQL      -> INSERT INTO t SET a = ?, t.b = 2 AS new                       -> t t [a, b] [?, 2]
          MYSQL      -> INSERT INTO t () VALUES ()                                    -> t t [] []
          POSTGRESQL -> INSERT INTO t AS x (a) OVERRIDING SYSTEM VALUE VALUES (?)     -> t x [a] [?]
          POSTGRESQL -> INSERT INTO t (SELECT a FROM u)                               -> t t []
          POSTGRESQL -> INSERT INTO t ((SELECT a FROM u))                             -> t t []
          POSTGRESQL -> INSERT INTO t (a) VALUES (1) UNION VALUES (2)                 -> t t [a]
          H2         -> INSERT INTO t (a) VALUES (SELECT 1)                           -> t t [a]
          POSTGRESQL -> INSERT INTO t SELECT 1 FROM u JOIN v ON conflict = 1          -> t t []
          MYSQL      -> INSERT INTO t SELECT 1 FROM u JOIN v ON duplicate = 1         -> t t []
          """)
  void findsTheTableItsLabelTheColumnsAndTheRows(Syntax syntax, String sql, String parts) {
    InsertSql insert = InsertSql.read(sql, syntax);
    String rows =
        insert.rows().stream()
            .map(row -> row.values().stream().map(Fragment::sql).toList().toString())
            .collect(Collectors.joining());

    assertThat(
            String.join(" ", insert.table(), insert.label(), insert.columns().toString(), rows)
                .strip())
        .isEqualTo(parts);
  }

  @Test
  void clauseAboutDuplicatesBelongsBeforeCommentsAndReturning() {
    InsertSql insert =
        InsertSql.read(
            "INSERT INTO t (a) VALUES (?), (?) /* c */ RETURNING a + ?;", Syntax.MARIADB);

    assertThat(List.of(insert.head(), insert.body(), insert.tail()))
        .map(Fragment::sql)
        .containsExactly(
            "INSERT INTO t (a) VALUES ",
            "INSERT INTO t (a) VALUES (?), (?)",
            " /* c */ RETURNING a + ?");
    assertThat(insert.rows().get(1).text())
        .isEqualTo(new Fragment("(?)", 1, 1, Fragment.Form.OTHER));
    assertThat(insert.placeholders()).isEqualTo(3);
    assertThat(insert.returnsRows()).isTrue();
    assertThat(InsertSql.read("INSERT INTO t VALUES (1)", Syntax.MARIADB).returnsRows()).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = "->",
      quoteCharacter = '~',
      textBlock =
          """
          POSTGRESQL -> ?                -> BOUND
          POSTGRESQL -> ?::uuid          -> BOUND
          POSTGRESQL -> LOWER(?)::text   -> BOUND
          POSTGRESQL -> CAST(? AS INT)   -> BOUND
          POSTGRESQL -> CAST(? + 1 AS INT) -> OTHER
          POSTGRESQL -> COALESCE(?)      -> OTHER
          POSTGRESQL -> LOWER(? || a)    -> OTHER
          POSTGRESQL -> LOWER(a)         -> OTHER
          POSTGRESQL -> 'x'::text        -> LITERAL
          POSTGRESQL -> -1               -> LITERAL
          POSTGRESQL -> -?               -> OTHER
          POSTGRESQL -> FALSE            -> LITERAL
          POSTGRESQL -> null             -> NULL
          POSTGRESQL -> DEFAULT          -> DEFAULT
          MARIADB    -> \\N              -> NULL
          MYSQL      -> @v               -> OTHER
          """)
  void tellsWhatKindOfValueAColumnGets(Syntax syntax, String value, Fragment.Form form) {
    InsertSql insert = InsertSql.read("INSERT INTO t (a) VALUES (" + value + ")", syntax);

    assertThat(insert.rows().get(0).values().get(0).form()).isEqualTo(form);
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = "->",
      quoteCharacter = '~',
      textBlock =
          """
          H2         -> INSERT INTO t VALUES (1); DELETE FROM t                        -> second statement
          POSTGRESQL -> WITH d AS (DELETE FROM u) INSERT INTO t VALUES (1)             -> second statement
          MYSQL      -> REPLACE INTO t VALUES (1)                                      -> not an INSERT
          MYSQL      -> INSERT /*! IGNORE */ INTO t VALUES (1)                         -> executable comment
          MYSQL      -> INSERT LOW_PRIORITY IGNORE INTO t VALUES (1)                   -> IGNORE, which hides
          MYSQL      -> INSERT DELAYED INTO t VALUES (1)                               -> DELAYED, which hides
          MYSQL      -> INSERT INTO t VALUES (1) ON DUPLICATE KEY UPDATE a = 1         -> own ON DUPLICATE
          POSTGRESQL -> INSERT INTO t VALUES (1) ON CONFLICT DO NOTHING                -> own ON CONFLICT
          POSTGRESQL -> INSERT INTO t VALUES (1) ON CONFLICT (a) DO NOTHING            -> own ON CONFLICT
          POSTGRESQL -> INSERT INTO t VALUES (1) ON CONFLICT ON CONSTRAINT c DO NOTHING -> own ON CONFLICT
          H2         -> INSERT INTO (a) VALUES (1)                                     -> no table name
          H2         -> INSERT INTO t SET (a, b) = (1, 2)                              -> row of columns
          H2         -> INSERT INTO t (a,) VALUES (1)                                  -> empty item
          POSTGRESQL -> INSERT INTO t (a.b) VALUES (1)                                 -> whole column
          POSTGRESQL -> INSERT INTO t (a[1]) VALUES (1)                                -> whole column
          """)
  void refusesAllButAPlainInsert(Syntax syntax, String sql, String reason) {
    assertThatThrownBy(() -> InsertSql.read(sql, syntax))
        .isInstanceOf(UnsafeSqlException.class)
        .hasMessageContaining(reason);
  }
}
