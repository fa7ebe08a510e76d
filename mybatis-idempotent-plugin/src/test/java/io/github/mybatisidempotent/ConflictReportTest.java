package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.sql.SQLException;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.TransactionIsolationLevel;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** What a caller learns of stale writes, also when the read that explains them fails. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class ConflictReportTest extends Contract {
  private StaleVersionException flush(int freshCalls, int staleCalls) {
    try (SqlSession session = factory.openSession(ExecutorType.BATCH)) {
      Accounts accounts = mapper(session, Accounts.class);
      for (int i = 0; i < freshCalls + staleCalls; i++) {
        accounts.addPoints(1, 1, i < freshCalls ? 7 + i : 0);
      }
      return stale(session::flushStatements);
    }
  }

  @Test
  void messageListsUpToTwentyIndexes() {
    assertThat(flush(0, 1)).hasMessageEndingWith("repeat the change.");
    assertThat(flush(1, 1)).hasMessageEndingWith("Stale: 1, at index 1.");
    assertThat(flush(0, 20)).hasMessageEndingWith(", 18, 19.");
    assertThat(flush(0, 21)).hasMessageContainingAll("Stale: 21, at index 0, 1,", ", 19, ...");
  }

  @Test
  void readThatFailedIsNotTriedForEachConflict() {
    spy.failNext("SELECT version", new SQLException("denied"));

    StaleVersionException e = flush(0, 3);

    assertThat(e.conflicts()).hasSize(3).allMatch(conflict -> conflict.actualVersion().isEmpty());
    assertThat(spy.seen).filteredOn(sql -> sql.startsWith("SELECT version")).hasSize(1);
  }

  @Test
  void deadlockInTheReadIsThrownAsItself() {
    SQLException deadlock = setup.deadlock();
    spy.failNext("SELECT version", deadlock);

    assertThatThrownBy(() -> write(Accounts.class, m -> m.addPoints(1, 1, 6)))
        .isNotInstanceOf(StaleVersionException.class)
        .hasRootCause(deadlock);
  }

  @Test
  void batchThatLostItsSnapshotStaysStaleUntilTheRollback() {
    assumeTrue(setup.failsOnOldSnapshot());
    try (SqlSession session =
        factory.openSession(ExecutorType.BATCH, TransactionIsolationLevel.REPEATABLE_READ)) {
      Accounts accounts = mapper(session, Accounts.class);
      Account account = accounts.find(1);
      // The version stays, so no read can tell which call met the newer row.
      db.execute("UPDATE account SET name = 'z' WHERE id = 1");
      accounts.save(account);

      assertThat(stale(session::flushStatements))
          .hasMessageEndingWith("The database has ended the transaction.")
          .returns(7L, StaleVersionException::expectedVersion);
      assertThat(stale(session::commit)).hasMessageContaining("cannot commit");
    }
  }
}
