package io.github.mybatisidempotent.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.internal.sql.RowChange.Assigned;
import io.github.mybatisidempotent.internal.sql.RowChange.Constant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RowChangeTest {
  private static RowChange read(String sql) {
    return RowChange.read(sql, Syntax.MYSQL).orElseThrow();
  }

  @Test
  void findsWhatIsAssignedReadAndTested() {
    RowChange change = read("UPDATE s.t AS x SET a = ?, b = b + c, d = NOW() WHERE x.id = ? AND e");

    assertThat(List.of(change.table(), change.label())).containsExactly("s.t", "x");
    assertThat(change.assigned())
        .containsExactly(
            new Assigned("a", List.of()),
            new Assigned("b", List.of("b", "c")),
            new Assigned("d", List.of()));
    assertThat(change.tested()).containsExactly("x.id", "e");
  }

  @Test
  void onlyAnEqualityThatEveryRowMustPassPinsItsColumn() {
    RowChange change =
        read(
            "UPDATE t SET a = ?, b = b - ?, c = ? + c WHERE d = ? AND e >= ? AND f + ? > 0"
                + " AND (g = ? OR h) AND i IN (?) AND j = ? + 1 AND k = -?");

    assertThat(change.uses())
        .map(use -> use.column() + " " + use.role())
        .containsExactly(
            "a ASSIGNED",
            "b ARITHMETIC",
            "null OTHER",
            "d PINNED",
            "e COMPARED",
            "f ARITHMETIC",
            "g ARITHMETIC",
            "null OTHER",
            "j ARITHMETIC",
            "null OTHER");
  }

  @Test
  void constantsAreTextOrDigitsThatEveryRowMustEqual() {
    RowChange change =
        read(
            "DELETE FROM t WHERE a = 'x' AND t.b = 12 AND c = 1.5 AND d >= 1 AND 1 + e = 2"
                + " AND (f = 1 OR g = 1) AND h = ?");

    assertThat(change.constants())
        .containsExactly(new Constant("a", "'x'"), new Constant("t.b", "12"));
    assertThat(change.constants()).map(Constant::isText).containsExactly(true, false);
  }

  @Test
  void offsetsMarkTheClauses() {
    String sql = "DELETE /* c */ FROM t x WHERE id = ? -- c";
    RowChange change = read(sql);

    assertThat(sql.substring(change.fromStart(), change.tableStart())).isEqualTo("FROM ");
    assertThat(sql.substring(change.tableStart(), change.tableEnd())).isEqualTo("t x");
    assertThat(sql.substring(change.whereStart(), change.whereEnd())).isEqualTo("WHERE id = ?");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "UPDATE t SET a = ?",
        "UPDATE IGNORE t SET a = ? WHERE id = ?",
        "UPDATE t, u SET a = ? WHERE id = ?",
        "UPDATE t SET a = ? WHERE id = ? LIMIT 1",
        "UPDATE t SET a = RAND() WHERE id = ?",
        "UPDATE t SET a = @v WHERE id = ?",
        "UPDATE t SET a = ? WHERE id IN (SELECT id FROM u)",
        "UPDATE t SET a = ? WHERE id = ? /*! OR 1 */",
        "UPDATE t SET a = ? WHERE id = ?; DELETE FROM t",
        "UPDATE t SET a = ? WHERE id = '",
        "DELETE t FROM t WHERE id = ?",
        "DELETE FROM t USING t, u WHERE id = ?",
        "INSERT INTO t VALUES (?)"
      })
  void anyOtherStatementIsNotFolded(String sql) {
    assertThat(RowChange.read(sql, Syntax.MYSQL)).isEmpty();
  }
}
