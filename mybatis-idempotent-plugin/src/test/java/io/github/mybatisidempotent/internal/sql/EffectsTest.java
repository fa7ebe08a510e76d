package io.github.mybatisidempotent.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EffectsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      /* c */ select * from `t` for update                         | true  | false
      SELECT (REPLACE(a, 'x', '(DELETE')) FROM t                   | true  | false
      WITH x AS (SELECT 1) SELECT * FROM x;                        | true  | false
      WITH x AS (INSERT INTO t VALUES (1) RETURNING a) SELECT 1    | false | false
      WITH x AS (DELETE FROM t RETURNING a) UPDATE u SET a = 1     | false | false
      SELECT 1; DELETE FROM t                                      | false | false
      {call p(?)}                                                  | false | false
      TRUNCATE t                                                   | false | false
      ""                                                           | false | false
      UPDATE t SET a = (SELECT 1)                                  | false | true
      """)
  void tellsReadsFromWrites(String sql, boolean reads, boolean counts) {
    assertThat(Effects.onlyReads(sql)).isEqualTo(reads);
    assertThat(Effects.countsAllWrites(sql)).isEqualTo(counts);
  }
}
