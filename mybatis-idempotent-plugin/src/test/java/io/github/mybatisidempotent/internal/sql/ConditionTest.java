package io.github.mybatisidempotent.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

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
          (a, ?) = (c, b)                                     -> b
          (a, b) = (?, ?, ?) AND (c, d) = (SELECT 1, 2)       -> ~~
          a = ? AND @v := b AND c = ?                         -> ~~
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

  @ParameterizedTest
  @CsvSource(
      delimiterString = "->",
      textBlock =
          """
          a > ? AND b = ?                               -> true
          (b = 1 AND (LOWER(a) LIKE ?))                 -> true
          b = 1 AND (a = ? OR c < ?)                    -> true
          a BETWEEN ? AND 5                             -> true
          a IN (?, ?)                                   -> true
          a NOT IN (?, 1)                               -> true
          a IN (?, 1)                                   -> false
          a = ? OR b = 1                                -> false
          b = 1 AND (a = ? OR a IS NULL)                -> false
          a <=> ? AND b = COALESCE(?, 0)                -> false
          CASE WHEN a = ? OR b = ? THEN 0 ELSE 1 END    -> false
          """)
  void knowsWhetherNullValuesCanMatch(String where, boolean never) {
    assertThat(Condition.read(where, Syntax.MYSQL).nulls().neverMatch(i -> true)).isEqualTo(never);
  }

  @Test
  void textAndNamesLeaveOutWhatSurroundsTheCondition() {
    Condition condition = Condition.read("WHERE a = ? /* c */ AND fetch > 'x'; -- c", Syntax.H2);

    assertThat(condition.text().sql()).isEqualTo("a = ? /* c */ AND fetch > 'x'");
    assertThat(condition.names()).contains("a", "fetch").doesNotContain("WHERE", "?", "'x'");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"WHERE", "a = ? ORDER BY a", "a = ? LIMIT 1", "a = ?; SELECT 1", "a /*! OR 1 */"})
  void anythingButOneConditionIsRefused(String where) {
    assertThatThrownBy(() -> Condition.read(where, Syntax.MYSQL))
        .isInstanceOf(UnsafeSqlException.class)
        .hasMessageContaining("The where");
  }
}
