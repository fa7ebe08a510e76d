package io.github.mybatisidempotent.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Damaged statements, and what fuzzing has found. */
class BrokenSqlTest {
  @ParameterizedTest
  @EnumSource
  @Tag("fuzz")
  void statementCutOffAnywhereIsRefusedOrSoundlyGuarded(Syntax syntax) throws IOException {
    for (SqlCase each : SqlCase.all()) {
      String whole = Rehearsal.toJdbc(each.sql());
      for (int end = 0; end <= whole.length(); end += 3) {
        String sql = whole.substring(0, end);
        assertThatCode(() -> SqlFuzzTarget.check(sql, syntax, "version"))
            .as(sql)
            .doesNotThrowAnyException();
      }
    }
  }

  @Test
  void clauseKeywordIsNeverTakenForAnAlias() {
    String sql = "UPDATE a FROM b SET n = 1 FROM c WHERE d";

    assertThatThrownBy(() -> VersionedSql.guard(sql, Syntax.POSTGRESQL, "version"))
        .hasMessageContaining("no table name or alias");
  }

  @Test
  void portionOfTimeInAJoinIsRefused() {
    String sql = "UPDATE (a FOR PORTION OF p FROM 1 TO 2, b) SET n = 1 WHERE c";

    assertThatThrownBy(() -> VersionedSql.guard(sql, Syntax.MARIADB, "version"))
        .hasMessageContaining("stands in a join");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "UPDATE a --SET n = ? WHERE b",
        "UPDATE a SET version = 1, n = 1--, version = 2 WHERE b = ?",
        "DELETE FROM a WHERE b LIMIT 1--;"
      })
  void danglingMinusSignsDoNotBecomeAComment(String sql) {
    VersionedSql guarded = VersionedSql.guard(sql, Syntax.MYSQL, "version");

    for (Splice splice : List.of(guarded.write(), guarded.probe())) {
      assertThat(Lexer.lex(splice.sql(), Syntax.MYSQL, Escapes.NONE).endsInLineComment()).isFalse();
    }
  }

  @Test
  void twoTablesWithOneAliasAreRefused() {
    String sql = "UPDATE (SELECT 1) c JOIN a c SET n = 1 WHERE b";

    assertThatThrownBy(() -> VersionedSql.guard(sql, Syntax.MYSQL, "version"))
        .hasMessageContaining("go by the same name");
  }

  @Test
  void whereInBracketsAfterDeleteIsNotTheStatements() {
    assertThatThrownBy(() -> VersionedSql.guard("DELETE (a WHERE b) c", Syntax.MYSQL, "version"))
        .hasMessageContaining("no WHERE");
  }

  @Test
  void tablesOfOneNameInTwoSchemasStayApart() {
    String sql = "UPDATE a JOIN old.a SET old.a.n = 1 WHERE b";

    assertThat(VersionedSql.guard(sql, Syntax.MYSQL, "version").write().sql())
        .endsWith("old.a.version = old.a.version + 1 WHERE (b) AND old.a.version = ?");
  }

  @ParameterizedTest
  @EnumSource(Syntax.class)
  void onWithoutAJoinDoesNotStandInForAWhere(Syntax syntax) {
    assertThatThrownBy(
            () ->
                VersionedSql.guard(
                    "DELETE t FROM tier t JION account a ON a.id = ?", syntax, "version"))
        .isInstanceOf(UnsafeSqlException.class)
        .hasMessageContaining("no WHERE");
  }
}
