package io.github.mybatisidempotent.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertAll;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.sql.SQLException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs cases.txt on each database. */
class SqlCasesTest {
  private static final boolean H2_ONLY = "H2".equals(System.getProperty("test.only"));

  /** Null if the database is left out, and the cases are only read. */
  @AutoClose private Rehearsal rehearsal;

  /** One test for all cases, because mutation testing would make a database for each test. */
  @ParameterizedTest
  @EnumSource
  void eachCaseIsGuardedOrRefusedAsItSays(Vendor vendor) throws Exception {
    if (vendor == Vendor.H2 || !H2_ONLY) {
      rehearsal = new Rehearsal(vendor);
      rehearsal.addUnusualTables();
    }
    assertAll(
        SqlCase.all().stream()
            .filter(each -> each.runsOn(vendor))
            .filter(each -> !each.needsMySql8() || rehearsal == null || !rehearsal.db.isMySql5())
            .map(
                each ->
                    () ->
                        assertThatCode(() -> check(each, vendor))
                            .as(each.name())
                            .doesNotThrowAnyException()));
  }

  private void check(SqlCase each, Vendor vendor) throws SQLException {
    String column = each.options().get("column");
    if (each.refused()) {
      assertThatThrownBy(
              () ->
                  VersionedSql.guard(
                      Rehearsal.toJdbc(each.sql()), Syntax.valueOf(vendor.name()), column),
              each.name())
          .isInstanceOf(UnsafeSqlException.class)
          .hasMessageContaining(each.options().get("says").replace('_', ' '))
          .hasMessageContaining("(line ");
      return;
    }
    if (rehearsal == null) {
      assertThat(
              VersionedSql.guard(
                      Rehearsal.toJdbc(each.sql()), Syntax.valueOf(vendor.name()), column)
                  .placeholders())
          .isEqualTo(Rehearsal.PARAMETER.matcher(each.sql()).results().count());
      return;
    }
    String mode = each.options().get("mode");
    if (mode == null) {
      verify(each, rehearsal);
      return;
    }
    // A driver learns the mode when it connects.
    String option =
        switch (vendor) {
          case MYSQL, MARIADB -> "sessionVariables=sql_mode=";
          case POSTGRESQL -> "options=-c%20standard_conforming_strings=";
          case H2 -> "MODE=";
        };
    try (Rehearsal inMode = new Rehearsal(vendor, option + mode)) {
      verify(each, inMode);
    }
  }

  private static void verify(SqlCase each, Rehearsal on) throws SQLException {
    boolean matched =
        on.verify(each.sql(), each.options().get("column"), each.options().get("table"));
    assertThat(matched).as(each.name()).isEqualTo(!each.name().endsWith("-fails"));
  }
}
