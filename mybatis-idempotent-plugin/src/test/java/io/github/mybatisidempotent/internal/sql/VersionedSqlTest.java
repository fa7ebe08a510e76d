package io.github.mybatisidempotent.internal.sql;

import static io.github.mybatisidempotent.internal.sql.Splice.VERSION;
import static io.github.mybatisidempotent.internal.sql.Syntax.H2;
import static io.github.mybatisidempotent.internal.sql.Syntax.MARIADB;
import static io.github.mybatisidempotent.internal.sql.Syntax.MYSQL;
import static io.github.mybatisidempotent.internal.sql.Syntax.POSTGRESQL;
import static io.github.mybatisidempotent.internal.sql.Syntax.STANDARD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class VersionedSqlTest {
  private static VersionedSql guard(String sql, Syntax syntax) {
    return VersionedSql.guard(sql, syntax, "version");
  }

  private static String sent(String sql, Syntax syntax) {
    return guard(sql, syntax).write().sql();
  }

  @ParameterizedTest
  @EnumSource
  void updateIsCheckedAndRaised(Syntax syntax) {
    VersionedSql guarded = guard("UPDATE account SET point = point + ? WHERE id = ?", syntax);

    assertThat(guarded.write().sql())
        .isEqualTo(
            "UPDATE account SET point = point + ?, version = version + 1"
                + " WHERE (id = ?) AND version = ?");
    assertThat(guarded.write().sources()).containsExactly(0, 1, VERSION);
    assertThat(guarded.raises()).isTrue();
    assertThat(guarded.returnsRows()).isFalse();
    assertThat(guarded.placeholders()).isEqualTo(2);
    assertThat(guarded.pins()).map(pin -> pin.value().first()).containsExactly(1);
    assertThat(guarded.boundVersion()).isEqualTo(-1);
    assertThat(guarded.probe().sql())
        .isEqualTo(
            "SELECT version FROM account WHERE (id = ?)"
                + (syntax.isMySqlFamily() ? " FOR UPDATE" : ""));
    assertThat(guarded.probe().sources()).containsExactly(1);
  }

  @Test
  void deleteIsOnlyChecked() {
    VersionedSql guarded =
        guard("DELETE FROM a WHERE id = ? ORDER BY id LIMIT ? RETURNING id", MARIADB);

    assertThat(guarded.write().sql())
        .isEqualTo("DELETE FROM a WHERE (id = ?) AND version = ? ORDER BY id LIMIT ? RETURNING id");
    assertThat(guarded.write().sources()).containsExactly(0, VERSION, 1);
    assertThat(guarded.raises()).isFalse();
    assertThat(guarded.returnsRows()).isTrue();
    assertThat(guarded.probe().sql())
        .isEqualTo("SELECT version FROM a WHERE (id = ?) ORDER BY id FOR UPDATE");
  }

  @Test
  void bumpRaisesWithoutACheck() {
    VersionedSql bumped = VersionedSql.bump("UPDATE IGNORE a SET n = ? LIMIT ?;", MYSQL, "rev");

    assertThat(bumped.write().sql()).isEqualTo("UPDATE IGNORE a SET n = ?, rev = rev + 1 LIMIT ?");
    assertThat(bumped.write().sources()).containsExactly(0, 1);
    assertThat(bumped.pins()).isEmpty();
    assertThatThrownBy(bumped::probe).isInstanceOf(IllegalStateException.class);
    assertThatThrownBy(() -> VersionedSql.bump("DELETE FROM a", MYSQL, "rev"))
        .isInstanceOf(UnsafeSqlException.class)
        .hasMessageContaining("no version to raise");
  }

  @Test
  void incrementReplacesTheUsersValueAndItsPlaceholders() {
    VersionedSql guarded = guard("UPDATE a SET x = ?, version = ?, y = ? WHERE id = ?", H2);

    assertThat(guarded.write().sql())
        .isEqualTo(
            "UPDATE a SET x = ?, version = version + 1, y = ? WHERE (id = ?) AND version = ?");
    assertThat(guarded.write().sources()).containsExactly(0, 2, 3, VERSION);
    assertThat(guarded.boundVersion()).isEqualTo(1);
    assertThat(guard("UPDATE a SET version = ? + 1 WHERE id = ?", H2).boundVersion()).isEqualTo(-1);
  }

  @Test
  void handWrittenCheckStaysInTheWriteAndLeavesTheProbe() {
    VersionedSql guarded =
        guard("UPDATE a SET version=? WHERE id=? AND (k = ? AND (version = ?)) AND n > ?", H2);

    assertThat(guarded.write().sources()).containsExactly(1, 2, 3, 4, VERSION);
    assertThat(guarded.boundVersion()).isEqualTo(3);
    assertThat(guarded.pins()).map(pin -> pin.value().first()).containsExactly(1, 2, 3);
    assertThat(guarded.probe().sql())
        .isEqualTo(
            "SELECT version FROM a WHERE (id=? AND (k = ? AND ((version IS NULL OR version IS NOT NULL))) AND n > ?)");
    assertThat(guarded.probe().sources()).containsExactly(1, 2, 4);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "? = version",
        "x | y && version = ?",
        "a.`VERSION`=? && id = 1",
        "n BETWEEN 1 AND 2 AND version = ?",
        "CASE WHEN x OR y THEN end END AND version = ?",
        "(x OR y) AND ((version = ?))"
      })
  void findsAHandWrittenCheck(String where) {
    assertThat(guard("DELETE FROM a WHERE " + where, MYSQL).boundVersion()).isZero();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "x XOR y AND version = ?",
        "x || y AND version = ?",
        "@v := y AND version = ?",
        "n BETWEEN 1 AND version = ?",
        "CASE WHEN end AND version = ? AND y THEN 1 END",
        "NOT version = ?",
        "NOT (x AND version = ?)",
        "(x AND version = ?) IS FALSE",
        "(SELECT 1 FROM b WHERE x AND version = ?)",
        "version >= ?",
        "version = ? - 1",
        "n + version = ?",
        "b.version = ?",
        "@version = ?"
      })
  void takesNothingElseForACheck(String where) {
    VersionedSql guarded = guard("DELETE FROM a WHERE " + where, MYSQL);

    assertThat(guarded.boundVersion()).isEqualTo(-1);
    assertThat(guarded.probe().sql()).contains(where);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {
        "id = 1 AND version = ? OR x; id = 1 AND (version IS NULL OR version IS NOT NULL) OR x",
        "x AND (version = ? OR version IS NULL); x AND ((version IS NULL OR version IS NOT NULL) OR version IS NULL)",
        "x AND COALESCE(version, 0) = ?; x AND (version IS NULL OR version IS NOT NULL)",
        "x AND version <=> ?; x AND (version IS NULL OR version IS NOT NULL)",
        "x AND version IN (?); x AND (version IS NULL OR version IS NOT NULL)"
      })
  void probeLeavesOutEveryTestForTheExpectedVersion(String where, String left) {
    assertThat(guard("DELETE FROM a WHERE " + where, MYSQL).probe().sql())
        .contains("(" + left + ")");
  }

  @Test
  void commentsAndHintsStay() {
    assertThat(sent("/* r */ UPDATE /*+ h */ a SET n = 1 -- x\nWHERE /* y */ b; /* z */ ", MYSQL))
        .isEqualTo(
            "/* r */ UPDATE /*+ h */ a SET n = 1, version = version + 1 -- x\n"
                + "WHERE /* y */ (b) AND version = ? /* z */");
  }

  @ParameterizedTest
  @ValueSource(strings = {" -- c", "; -- c", " -- c\n;", " -- c\r\n ; ;\n"})
  void lastLineCommentIsClosed(String ending) {
    assertThat(sent("DELETE FROM a WHERE b" + ending, MYSQL))
        .isEqualTo("DELETE FROM a WHERE (b) AND version = ? -- c\n");
  }

  @Test
  void ourTextNeverRunsIntoTheUsers() {
    assertThat(sent("update a set n=(1)where(b)limit 1", MYSQL))
        .isEqualTo("update a set n=(1), version = version + 1 where((b)) AND version = ? limit 1");
  }

  @Test
  void doubledQuestionMarkIsAnOperatorOnPostgresql() {
    assertThat(guard("DELETE FROM a WHERE j ?? ? AND j ??| ?", POSTGRESQL).placeholders())
        .isEqualTo(2);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          MYSQL      | version     | `VERSION`   | true
          MYSQL      | "Version"   | version     | true
          POSTGRESQL | version     | VERSION     | true
          POSTGRESQL | VERSION     | "version"   | true
          POSTGRESQL | version     | U&"version" | true
          POSTGRESQL | version     | "Version"   | false
          POSTGRESQL | "Version"   | Version     | false
          POSTGRESQL | É           | é           | false
          POSTGRESQL | version     | doc.version | false
          H2         | version     | "VERSION"   | true
          H2         | version     | `Version`   | true
          H2         | version     | "Version"   | false
          H2         | "a""b"      | "a""b"      | true
          """)
  void matchesTheColumnAsTheDatabaseDoes(
      Syntax syntax, String column, String assigned, boolean same) {
    String sql = "UPDATE a SET " + assigned + " = ? WHERE b";

    assertThat(VersionedSql.guard(sql, syntax, column).boundVersion()).isEqualTo(same ? 0 : -1);
  }

  @Test
  void columnGetsTheDatabasesOwnQuotes() {
    String sql = "DELETE FROM a WHERE b";

    assertThat(VersionedSql.guard(sql, MYSQL, "\"Rev\"").write().sql()).endsWith(" `Rev` = ?");
    assertThat(VersionedSql.guard(sql, POSTGRESQL, "a.`Rev`").write().sql())
        .endsWith(" \"Rev\" = ?");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        " ",
        "1",
        "a b",
        "a.",
        ".a",
        "a..b",
        "v--",
        "v = 1 OR 1",
        "'v'",
        "\"\"",
        "\"v",
        "`v`x",
        "\"v\\\"",
        "?"
      })
  void columnMustBeAName(String column) {
    assertThatThrownBy(() -> VersionedSql.checkColumn(column))
        .isInstanceOf(UnsafeSqlException.class)
        .hasMessageContaining("is not a column name");
  }

  @Test
  void unknownDatabasesGetTheStandardRules() {
    assertThat(sent("UPDATE TOP (1) a SET output = 1 OUTPUT inserted.id WHERE limit = 2", STANDARD))
        .isEqualTo(
            "UPDATE TOP (1) a SET output = 1, version = version + 1 OUTPUT inserted.id"
                + " WHERE (limit = 2) AND version = ?");
    assertThatThrownBy(() -> guard("UPDATE a SET n = 1 UPDATE b SET n = 2 WHERE c", STANDARD))
        .hasMessageContaining("second statement");
  }

  @Test
  void refusalGivesThePositionAndTheFixButNoLiteral() {
    assertThatThrownBy(() -> guard("UPDATE a\r\nSET n = '😀',\r  m = 1\n, s = '😀' || 'secret", H2))
        .isInstanceOf(UnsafeSqlException.class)
        .hasMessage("The SQL has a quote that is never closed (line 4, column 14). Close it.");
  }

  @Test
  void checkAgainstALiteralBindsNoVersion() {
    assertThat(guard("UPDATE a SET version = ? WHERE version = 7", H2).boundVersion()).isZero();
  }

  @Test
  void statementWhoseRowCouldNotBeReadAfterAMissIsRefusedAtOnce() {
    String sql = "DELETE FROM a /*! PARTITION (x) FOR PORTION OF p FROM 1 TO 2 */ WHERE b";

    assertThatThrownBy(() -> guard(sql, MARIADB)).hasMessageContaining("executable comment");
  }

  @Test
  void columnMayHoldDigitsAndDollarSigns() {
    assertThat(VersionedSql.guard("DELETE FROM a WHERE b", H2, "v1$").write().sql())
        .endsWith(" v1$ = ?");
  }
}
