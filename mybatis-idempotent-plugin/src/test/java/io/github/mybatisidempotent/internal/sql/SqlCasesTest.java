package io.github.mybatisidempotent.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.io.IOException;
import java.sql.SQLException;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Runs cases.txt on each database. */
class SqlCasesTest {
  @AutoClose private Rehearsal rehearsal;

  @TestFactory
  Stream<DynamicTest> onMySql() throws Exception {
    return cases(Vendor.MYSQL);
  }

  @TestFactory
  Stream<DynamicTest> onMariaDb() throws Exception {
    return cases(Vendor.MARIADB);
  }

  @TestFactory
  Stream<DynamicTest> onPostgreSql() throws Exception {
    return cases(Vendor.POSTGRESQL);
  }

  @TestFactory
  Stream<DynamicTest> onH2() throws Exception {
    return cases(Vendor.H2);
  }

  private Stream<DynamicTest> cases(Vendor vendor) throws IOException, SQLException {
    rehearsal = new Rehearsal(vendor);
    rehearsal.addUnusualTables();
    return SqlCase.all().stream()
        .filter(each -> each.runsOn(vendor))
        .map(each -> dynamicTest(each.name(), () -> check(each, vendor)));
  }

  private void check(SqlCase each, Vendor vendor) throws SQLException {
    String column = each.options().get("column");
    if (each.refused()) {
      assertThatThrownBy(
              () -> VersionedSql.guard(Rehearsal.toJdbc(each.sql()), rehearsal.syntax, column),
              each.name())
          .isInstanceOf(UnsafeSqlException.class)
          .hasMessageContaining(each.options().get("says").replace('_', ' '))
          .hasMessageContaining("(line ");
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
