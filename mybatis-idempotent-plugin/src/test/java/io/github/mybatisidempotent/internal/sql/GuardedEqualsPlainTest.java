package io.github.mybatisidempotent.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.sql.SQLException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** For a longer search: {@code -Dsql.seed=2 -Dsql.statements=5000}. */
class GuardedEqualsPlainTest {
  private static final long SEED = Long.getLong("sql.seed", 1);
  private static final int STATEMENTS = Integer.getInteger("sql.statements", 250);

  @ParameterizedTest
  @EnumSource
  void freshVersionGivesTheSameRowsAndStaleChangesNone(Vendor vendor) throws SQLException {
    try (Rehearsal rehearsal = new Rehearsal(vendor)) {
      RandomStatements statements =
          new RandomStatements(SEED, rehearsal.syntax, rehearsal.db.isMySql5());
      int matched = 0;
      for (int i = 0; i < STATEMENTS; i++) {
        matched += rehearsal.verify(statements.next(), "version", "account") ? 1 : 0;
      }
      assertThat(matched).as("statements that matched a row").isGreaterThan(STATEMENTS / 2);
    }
  }
}
