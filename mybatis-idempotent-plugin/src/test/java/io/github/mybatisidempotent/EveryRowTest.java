package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.StaleVersionException.Reason;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.ibatis.executor.BatchResult;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A WHERE that matches several rows writes all of them or none. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#isolationsAndDrivers")
class EveryRowTest extends Contract {

  private static final String CLOSE = "UPDATE account SET point = 9 WHERE id IN (1, 2)";

  private long nines() {
    return db.number("SELECT COUNT(*) FROM account WHERE point = 9");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        CLOSE,
        "DELETE FROM account WHERE id IN (1, 2)",
        "update account set point = 9 where (id = 1) or (id = 2)",
        "UPDATE account SET point = 9 WHERE id < 3 AND version = #{version}",
        "UPDATE account SET point = 9 WHERE (id = 1 AND version = #{version}) OR (id = 2 AND version = #{version})",
        "UPDATE account SET point = 9 WHERE tenant_id = 1",
        "UPDATE account SET point = 9 WHERE id < 3 AND COALESCE(version, 0) = 7",
        "UPDATE account SET point = 9 WHERE id IN (SELECT x.id FROM (SELECT 1 AS id UNION ALL SELECT 2) x)"
      })
  void oneChangedRowMakesTheCallStale(String sql) {
    rivalWrites(2);
    StaleVersionException e = stale(() -> guarded(sql, "version", 7L));

    assertThat(e.actualVersion()).hasValue(8);
    assertAccount(1, 100, 7);
    assertAccount(2, -1, 8);
  }

  @Test
  void allRowsAreWrittenIfAllHaveTheVersion() {
    assertThat(guarded(CLOSE, "version", 7L)).isEqualTo(2);
    assertAccount(1, 9, 8);
    assertAccount(2, 9, 8);
    assertAccount(3, 300, 7);
    assertThat(stale(() -> guarded("DELETE FROM account WHERE id > 3", "version", 7L)).reason())
        .isEqualTo(Reason.GONE);
  }

  @Test
  void rowWithNoVersionCountsAsAnother() {
    db.execute("UPDATE account SET version = NULL WHERE id = 2");
    assertThat(stale(() -> guarded(CLOSE, "version", 7L)).reason()).isEqualTo(Reason.UNKNOWN);
    assertThat(nines()).isZero();
  }

  @ParameterizedTest
  @EnumSource(ExecutorType.class)
  void callersTransactionGoesOnWithNothingWritten(ExecutorType type) {
    rivalWrites(2);
    try (SqlSession session = factory.openSession(type)) {
      mapper(session, Accounts.class).renameUnguarded(3, "kept");
      stale(() -> mapper(session, GivenSql.class).oneGuarded(row(CLOSE, "version", 7L)));
      session.commit();
    }
    assertThat(nines()).isZero();
    assertThat(db.number("SELECT id FROM account WHERE name = 'kept'")).isEqualTo(3);
  }

  @Test
  void writesThatWaitInABatchAreSeen() {
    assumeTrue(!setup.option().equals(Setup.BULK));
    try (SqlSession session = factory.openSession(ExecutorType.BATCH)) {
      mapper(session, Accounts.class).addPoints(2, 1, 7);
      stale(() -> mapper(session, GivenSql.class).oneGuarded(row(CLOSE, "version", 7L)));
      session.commit();
    }
    assertAccount(1, 100, 7);
    assertAccount(2, 201, 8);
  }

  @Test
  void subqueryReadsTheRowsThatTheWriteWould() {
    assumeTrue(
        setup.vendor().isMySqlFamily() && setup.keepsSnapshot() && !setup.failsOnOldSnapshot());
    db.execute("INSERT INTO orders (amount) VALUES (1)");
    try (SqlSession session = factory.openSession()) {
      mapper(session, Orders.class).count();
      db.execute("INSERT INTO orders (amount) VALUES (2)");
      rivalWrites(2);
      stale(
          () ->
              mapper(session, GivenSql.class)
                  .oneGuarded(
                      row(
                          "UPDATE account SET point = 9 WHERE id IN (SELECT amount FROM orders)",
                          "version",
                          7L)));
      session.commit();
    }
    assertThat(nines()).isZero();
  }

  @Test
  void limitLeavesOutTheRowsBeyondIt() {
    assumeTrue(setup.vendor().isMySqlFamily());
    rivalWrites(1);
    assertThat(
            guarded(
                "UPDATE account SET point = 9 WHERE id > 0 ORDER BY id DESC LIMIT 2",
                "version",
                7L))
        .isEqualTo(2);
    stale(
        () ->
            guarded(
                "UPDATE account SET point = 5 WHERE id > 0 ORDER BY id LIMIT 1", "version", 7L));
  }

  @Test
  void numberThatEqualsSeveralTextsIsNoUniqueKey() {
    assumeTrue(setup.vendor() != Vendor.POSTGRESQL);
    db.execute(
        "DROP TABLE IF EXISTS code",
        "CREATE TABLE code (k VARCHAR(5) PRIMARY KEY, n INT, version INT)",
        "INSERT INTO code VALUES ('5', 0, 0), ('05', 0, 3)");
    stale(() -> guarded("UPDATE code SET n = 1 WHERE k = #{k}", "k", 5, "version", 0));
    stale(() -> guarded("UPDATE code SET n = 1 WHERE k = 5", "version", 0));
    assertThat(db.number("SELECT SUM(n) FROM code")).isZero();
    assertThat(guarded("UPDATE code SET n = 1 WHERE k = #{k}", "k", "5", "version", 0)).isOne();
  }

  @Test
  void joinMayPickTheRowsInPlaceOfAWhere() {
    assumeTrue(setup.vendor().isMySqlFamily());
    db.execute("INSERT INTO orders (amount) VALUES (1), (2)");
    String sql = "DELETE a FROM account a JOIN orders o ON o.amount = a.id AND o.amount <= #{n}";
    rivalWrites(2);
    stale(() -> guarded(sql, "n", 2, "version", 7L));
    assertThat(guarded(sql, "n", 1, "version", 7L)).isOne();
    assertThat(db.number("SELECT COUNT(*) FROM account")).isEqualTo(2);
  }

  @Test
  @Tag("race")
  void rivalsOnOverlappingRowsKeepThemInStep() {
    AtomicInteger written = new AtomicInteger();
    Race.run(
        4,
        thread -> {
          for (int i = 0; i < 15; i++, Race.progress()) {
            long version = db.number("SELECT version FROM account WHERE id = 1");
            try {
              guarded(
                  "UPDATE account SET point = point + 1 WHERE id IN (1, 2)", "version", version);
              written.incrementAndGet();
            } catch (StaleVersionException lost) {
              // Another thread was first.
            }
          }
        });
    assertAccount(1, 100 + written.get(), 7 + written.get());
    assertAccount(2, 200 + written.get(), 7 + written.get());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "(id, version) IN ((1, #{version}), (2, #{version}))",
        "id IN (1, 2) AND version <= #{version}",
        "id IN (1, 2) AND NOT version <> #{version}"
      })
  void testOfItsOwnThatWouldHideAChangedRowIsRefused(String where) {
    rivalWrites(2);
    assertRefused(
        () -> guarded("UPDATE account SET point = 9 WHERE " + where, "version", 7L),
        "test of its own on the version");
    assertThat(nines()).isZero();
    assertThat(
            stale(
                    () ->
                        guarded(
                            "UPDATE account SET point = 9 WHERE id = 2 AND " + where,
                            "version",
                            7L))
                .reason())
        .isEqualTo(Reason.UNKNOWN);
  }

  @Test
  void joinsThatWouldPassAChangedRowAreRefused() {
    assumeTrue(setup.vendor().isMySqlFamily());
    assertRefused(
        () ->
            guarded(
                "UPDATE account a JOIN account b ON b.id = 2 SET a.point = 9, b.point = 9 WHERE a.id = 1",
                "version",
                7L),
        "second alias");
    assertRefused(
        () ->
            guarded(
                "UPDATE account a JOIN orders o ON a.version = #{version} SET a.point = 9 WHERE a.id < 3",
                "version",
                7L),
        "test of its own");
  }

  @Test
  void rowsThatAForeignKeyDeletesFirstAreNoConflict() {
    assumeTrue(setup.vendor() != Vendor.H2);
    db.execute(
        "DROP TABLE IF EXISTS tree",
        "CREATE TABLE tree (id INT PRIMARY KEY, parent INT, version INT, FOREIGN KEY (parent) REFERENCES tree (id) ON DELETE CASCADE)",
        "INSERT INTO tree VALUES (1, NULL, 0), (2, 1, 0)");
    assertThat(guarded("DELETE FROM tree WHERE id > 0", "version", 0)).isPositive();
    assertThat(db.number("SELECT COUNT(*) FROM tree")).isZero();
  }

  @Test
  void unionInAnAssignmentNeedsNoLock() {
    assertThat(
            guarded(
                "UPDATE account SET point = (SELECT COUNT(*) FROM orders UNION SELECT COUNT(*) FROM orders) WHERE id < 3",
                "version",
                7L))
        .isEqualTo(2);
  }

  @Test
  void flushReportsTheStatementsThatWereSentBeforeIt() {
    try (SqlSession session = factory.openSession(ExecutorType.BATCH)) {
      mapper(session, Accounts.class).renameUnguarded(3, "x");
      mapper(session, GivenSql.class).oneGuarded(row(CLOSE, "version", 7L));
      assertThat(session.flushStatements())
          .hasSize(2)
          .last()
          .extracting(BatchResult::getUpdateCounts)
          .isEqualTo(new int[] {2});
      assertThat(session.flushStatements()).isEmpty();
    }
  }
}
