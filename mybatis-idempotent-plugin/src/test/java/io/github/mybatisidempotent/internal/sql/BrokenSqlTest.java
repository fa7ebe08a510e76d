package io.github.mybatisidempotent.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Damaged statements, and what fuzzing has found. */
class BrokenSqlTest {
  @ParameterizedTest
  @EnumSource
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
  void tablesOfOneNameInTwoSchemasStayApart() {
    String sql = "UPDATE a JOIN old.a SET old.a.n = 1 WHERE b";

    assertThat(VersionedSql.guard(sql, Syntax.MYSQL, "version").write().sql())
        .endsWith("old.a.version = old.a.version + 1 WHERE (b) AND old.a.version = ?");
  }
}
