package io.github.mybatisidempotent.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Collectors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConditionTest {
  @ParameterizedTest
  @CsvSource(
      delimiterString = "->",
      quoteCharacter = '~',
      textBlock =
          """
          a = ? AND b = 'x' and c = -1 AND d = TRUE           -> a b c d
          where ((? = t.a) AND (b IN (?)));                   -> a b
          (a, b) = (?, c)                                     -> a
          a = LOWER(?) AND b = CAST(? AS CHAR) AND c = NOW()  -> a b
          a = ? AND (b = ? OR c = ?)                          -> a
          a = ? AND b = ? OR c = ?                            -> ~~
          a = ? AND b = ? XOR c = ?                           -> ~~
          a = ? AND b = ? || c = ?                            -> ~~
          NOT a = ? AND NOT (b = ?) AND c NOT IN (?)          -> ~~
          a >= ? AND b <= ? AND c != ? AND d <=> ?            -> ~~
          a = ? + 1 AND b = ? IS FALSE AND c IN (?, ?)        -> ~~
          a = b AND c = @x AND d = "e" AND f = NULL           -> ~~
          LOWER(a) = ? AND b = ? COLLATE utf8mb4_bin          -> ~~
          x BETWEEN 1 AND a = ? AND b = ?                     -> b
          CASE WHEN x AND a = ? AND y THEN 1 END AND b = ?    -> b
          (SELECT 1 FROM u WHERE x AND a = ?) AND b = ?       -> b
          a = ? /* AND b = 1 */ AND c = ' OR '                -> a c
          """)
  void findsOnlyEqualitiesThatEveryMatchMeets(String where, String columns) {
    assertThat(
            Condition.read(where, Syntax.MYSQL).equalities().stream()
                .map(Condition.Equality::column)
                .collect(Collectors.joining(" ")))
        .isEqualTo(columns);
  }
}
