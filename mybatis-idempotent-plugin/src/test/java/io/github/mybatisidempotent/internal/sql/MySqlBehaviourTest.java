package io.github.mybatisidempotent.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** What the splice relies on in MySQL, MariaDB and their drivers. */
@ParameterizedClass
@EnumSource(names = {"MYSQL", "MARIADB"})
class MySqlBehaviourTest {
  @Parameter Vendor vendor;
  private Rehearsal on;

  @BeforeEach
  void connect() throws SQLException {
    on = new Rehearsal(vendor, "rewriteBatchedStatements=true");
  }

  @AfterEach
  void disconnect() throws SQLException {
    if (on != null) {
      on.close();
    }
  }

  private VersionedSql guard(String sql) {
    return VersionedSql.guard(sql, on.syntax, "version");
  }

  @Test
  void updateIgnoreCountsARowThatItSkips() {
    String clash = "UPDATE IGNORE account SET id = 2, version = 8 WHERE id = 1 AND version = 7";

    assertThat(on.db.update(clash)).isEqualTo(1);
    assertThat(on.db.number("SELECT version FROM account WHERE id = 1")).isEqualTo(7);
  }

  @Test
  void deleteIgnoreDoesNot() {
    on.db.execute("ALTER TABLE tier ADD FOREIGN KEY (account_id) REFERENCES account (id)");

    String sql = guard("DELETE IGNORE FROM account WHERE id = 1").write().sql();

    assertThat(on.db.update(sql, 6)).isZero();
    // This one release counts it, with or without the guard.
    boolean counts = on.db.rows("SELECT VERSION()").equals(List.of(List.of("8.0.22")));
    assertThat(on.db.update(sql, 7)).isEqualTo(counts ? 1 : 0);
  }

  @Test
  void bareColumnOfALaterTableIsRejectedRatherThanLeftUnguarded() {
    String sql =
        guard("UPDATE tier t JOIN account a USING (id) SET point = 0 WHERE id = 1").write().sql();

    assertThatThrownBy(() -> on.db.update(sql, 7)).rootCause().hasMessageContaining("t.point");
  }

  @Test
  void parentsVersionCanGuardAWriteToItsChild() {
    String child =
        "UPDATE tier t JOIN account a ON a.id = t.account_id SET bonus = 0 WHERE t.id = 1";
    String sql = VersionedSql.guard(child, on.syntax, "a.version").write().sql();

    assertThat(on.db.update(sql, 6)).isZero();
    assertThat(on.db.update(sql, 7)).isPositive();
    assertThat(
            on.db.rows(
                "SELECT a.version, t.version, bonus FROM account a JOIN tier t USING (id) ORDER BY id"))
        .containsExactly(List.of(8, 7, 0), List.of(7, 7, 4));
  }

  @Test
  void probeSeesPastTheSnapshot() throws SQLException {
    String plain = "SELECT version FROM account WHERE id = 1";
    assertThat(first(plain)).isEqualTo(7);
    on.db.execute("UPDATE account SET version = 8 WHERE id = 1");

    assertThat(first(plain)).isEqualTo(7);
    assertThat(first(guard("DELETE FROM account WHERE id = 1").probe().sql())).isEqualTo(8);
  }

  @Test
  void rewrittenBatchSurvivesASemicolonAndALineComment() throws SQLException {
    String sql = guard("UPDATE account SET point = 0 WHERE id = ?; -- by key").write().sql();
    try (PreparedStatement statement = on.connection.prepareStatement(sql)) {
      for (int id = 1; id <= 5; id++) {
        statement.setInt(1, id);
        statement.setInt(2, id == 2 ? 6 : 7);
        statement.addBatch();
      }
      assertThat(statement.executeBatch()).containsExactly(1, 0, 1, 1, 0);
    }
  }

  private int first(String query) throws SQLException {
    try (Statement statement = on.connection.createStatement();
        ResultSet rows = statement.executeQuery(query)) {
      assertThat(rows.next()).isTrue();
      return rows.getInt(1);
    }
  }
}
