package io.github.mybatisidempotent.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.springframework.transaction.annotation.Propagation.NESTED;
import static org.springframework.transaction.annotation.Propagation.REQUIRED;
import static org.springframework.transaction.annotation.Propagation.REQUIRES_NEW;

import io.github.mybatisidempotent.DedupKey;
import io.github.mybatisidempotent.DedupKeys;
import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.StaleVersionException;
import java.util.List;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.Test;
import org.springframework.transaction.support.TransactionTemplate;

/** What holds in Spring's transactions, on any database, pool setting and transaction manager. */
abstract class TransactionContract extends RunningApp {
  @Test
  void exceptionsAreTypedWithNoTransaction() {
    Account stale = stale(1);
    orders.create("a");

    assertThatThrownBy(() -> accounts.save(stale)).isInstanceOf(StaleVersionException.class);
    assertThatThrownBy(() -> orders.create("a")).isInstanceOf(DuplicateRequestException.class);
    assertThat(rows("orders")).isEqualTo(1);
  }

  @Test
  void staleWriteRollsBackTheTransactionAndFreesItsKey() {
    Account stale = stale(1);

    assertThatThrownBy(
            () ->
                inTransaction(
                    () -> {
                      orders.create("a");
                      accounts.save(stale);
                    }))
        .isInstanceOf(StaleVersionException.class);

    assertThat(rows("orders")).isZero();
    assertThat(orders.create("a")).isEqualTo(1);
  }

  @Test
  void bulkWriteIsAllOrNothingAndFollowsTheTransaction() {
    Account fresh = accounts.find(1).add(1);
    Account stale = stale(2);
    assertThatThrownBy(() -> accounts.saveAll(List.of(fresh, stale)))
        .isInstanceOf(StaleVersionException.class);
    inTransaction(
        () -> {
          assertThatThrownBy(() -> accounts.saveAll(List.of(fresh, stale)))
              .isInstanceOf(StaleVersionException.class);
          orders.create("a");
        });
    assertThat(List.of(points(1), rows("orders"))).containsExactly(0L, 1L);

    List<Account> both = List.of(fresh, accounts.find(2));
    rolledBack(REQUIRED, () -> accounts.saveAll(both));
    assertThat(fresh.version).isZero();
    assertThat(batchAccounts.saveAll(both)).isEqualTo(2);
    assertThat(List.of(points(1), fresh.version)).containsExactly(1L, 1L);
  }

  @Test
  void caughtDuplicateLeavesTheTransactionUsable() {
    orders.create("a");

    inTransaction(
        () -> {
          assertThatThrownBy(() -> orders.create("a"))
              .isInstanceOf(DuplicateRequestException.class);
          orders.create("b");
        });

    assertThat(rows("orders")).isEqualTo(2);
  }

  @Test
  void commitKeepsVersionsAndRollbackGivesThemBack() {
    Account account = accounts.find(1);

    inTransaction(() -> accounts.save(account));
    assertThat(account.version).isEqualTo(1);

    rolledBack(
        REQUIRED,
        () -> {
          accounts.save(account);
          accounts.save(account);
        });
    assertThat(account.version).isEqualTo(1);
  }

  @Test
  void failureAfterTheSessionsCommitGivesVersionsBack() {
    Account account = accounts.find(1);

    assertThatThrownBy(
            () ->
                inTransaction(
                    () -> {
                      accounts.save(account);
                      beforeCommit(
                          () -> {
                            throw new IllegalStateException("Veto");
                          });
                    }))
        .hasMessage("Veto");

    assertThat(account.version).isZero();
  }

  @Test
  void requiresNewEndsApartFromItsCaller() {
    Account outer = accounts.find(1).add(1);
    Account inner = accounts.find(2).add(2);

    rolledBack(
        REQUIRED,
        () -> {
          accounts.save(outer);
          with(REQUIRES_NEW, () -> accounts.save(inner));
          rolledBack(REQUIRES_NEW, () -> accounts.save(inner));
          accounts.save(outer);
        });

    assertThat(List.of(outer.version, inner.version)).containsExactly(0L, 1L);
    assertThat(List.of(points(1), points(2))).containsExactly(0L, 2L);
  }

  @Test
  void nestedRollbackUndoesOnlyItsOwnVersionsAndKeys() {
    assumeTrue(hasSavepoints());
    Account account = accounts.find(1);

    inTransaction(
        () -> {
          accounts.save(account.add(1));
          rolledBack(
              NESTED,
              () -> {
                accounts.save(account);
                orders.create("a");
              });
          assertThat(account.version).isEqualTo(1);
          with(
              NESTED,
              () -> {
                accounts.save(account);
                orders.create("a");
              });
        });

    assertThat(account.version).isEqualTo(2).isEqualTo(accounts.find(1).version);
    assertThat(rows("orders")).isEqualTo(1);
  }

  @Test
  void nestedRollbackUndoesTheTransactionsFirstGuardedWrite() {
    assumeTrue(hasSavepoints());
    Account account = accounts.find(1);

    inTransaction(
        () -> {
          rolledBack(NESTED, () -> accounts.save(account));
          assertThat(account.version).isZero();
          accounts.save(account.add(5));
        });

    assertThat(points(1)).isEqualTo(5);
  }

  @Test
  void savepointsSetByHandGiveBackTheVersionsRaisedSince() {
    assumeTrue(hasSavepoints());
    Account account = accounts.find(1);

    new TransactionTemplate(manager)
        .executeWithoutResult(
            status -> {
              Object start = status.createSavepoint();
              accounts.save(account);
              Object later = status.createSavepoint();
              accounts.saveAll(List.of(account, accounts.find(2)));
              status.rollbackToSavepoint(later);
              assertThat(account.version).isEqualTo(1);
              status.rollbackToSavepoint(start);
              assertThat(account.version).isZero();
              accounts.save(account);
            });

    assertThat(account.version).isEqualTo(1).isEqualTo(accounts.find(1).version);
  }

  @Test
  void failedBulkWriteOfASecondSessionKeepsEarlierVersions() {
    Account first = accounts.find(1);
    Account stale = stale(2);

    inTransaction(
        () -> {
          accounts.save(first);
          try (SqlSession session = context.getBean(SqlSessionFactory.class).openSession()) {
            assertThatThrownBy(
                    () -> session.getMapper(AccountMapper.class).saveAll(List.of(first, stale)))
                .isInstanceOf(StaleVersionException.class);
          }
          accounts.save(first);
        });

    assertThat(first.version).isEqualTo(2).isEqualTo(accounts.find(1).version);
  }

  @Test
  void batchWithNoTransactionIsCheckedAtOnce() {
    Account stale = stale(1);
    Account fresh = accounts.find(2).add(2);

    assertThatThrownBy(() -> batchAccounts.save(stale)).isInstanceOf(StaleVersionException.class);
    batchAccounts.save(fresh);
    batchOrders.create("a");
    assertThatThrownBy(() -> batchOrders.create("a")).isInstanceOf(DuplicateRequestException.class);

    assertThat(List.of(fresh.version, points(2), rows("orders"))).containsExactly(1L, 2L, 1L);
  }

  @Test
  void conflictInTheFlushAtCommitIsTypedAndRollsBack() {
    Account stale = stale(1);
    Account fresh = accounts.find(2).add(2);

    assertThatThrownBy(
            () ->
                inTransaction(
                    () -> {
                      batchAccounts.save(fresh);
                      batchAccounts.save(stale);
                    }))
        .isInstanceOf(StaleVersionException.class);

    assertThat(List.of(fresh.version, points(2))).containsOnly(0L);
  }

  @Test
  void batchFirstOpenedBeforeCommitIsSent() {
    Account account = accounts.find(1).add(3);

    inTransaction(() -> beforeCommit(() -> batchAccounts.save(account)));

    assertThat(List.of(account.version, points(1))).containsExactly(1L, 3L);
  }

  @Test
  void staleBatchFirstOpenedBeforeCommitFailsTheCommit() {
    Account stale = stale(1);
    Account fresh = accounts.find(2).add(2);

    assertThatThrownBy(
            () ->
                inTransaction(
                    () ->
                        beforeCommit(
                            () -> {
                              batchAccounts.save(fresh);
                              batchAccounts.save(stale);
                            })))
        .isInstanceOf(lateFailure());

    assertThat(List.of(fresh.version, points(2))).containsOnly(0L);
  }

  @Test
  void conflictSwallowedAfterTheSessionsCommitFailsTheCommit() {
    Account stale = stale(1);
    Account fresh = accounts.find(2).add(2);

    assertThatThrownBy(
            () ->
                inTransaction(
                    () -> {
                      beforeCommit(
                          () ->
                              assertThatThrownBy(
                                      () -> {
                                        batchAccounts.save(stale);
                                        batchAccounts.find(1);
                                      })
                                  .isInstanceOf(StaleVersionException.class));
                      batchAccounts.save(fresh);
                    }))
        .isInstanceOfAny(StaleVersionException.class, lateFailure());

    assertThat(List.of(fresh.version, points(2))).containsOnly(0L);
  }

  @Test
  void conflictSwallowedInAHandOpenedSessionFailsTheCommit() {
    Account stale = stale(1);

    assertThatThrownBy(
            () ->
                inTransaction(
                    () -> {
                      orders.createUnguarded("a");
                      try (SqlSession session = openBatch()) {
                        session.getMapper(AccountMapper.class).save(stale);
                        assertThatThrownBy(session::flushStatements)
                            .isInstanceOf(StaleVersionException.class);
                      }
                    }))
        .isInstanceOf(StaleVersionException.class);

    assertThat(rows("orders")).isZero();
  }

  @Test
  void versionsRaisedByTwoSessionsInTurnAreAllGivenBack() {
    Account account = accounts.find(1);

    rolledBack(
        REQUIRED,
        () -> {
          accounts.save(account);
          try (SqlSession session = openBatch()) {
            session.getMapper(AccountMapper.class).save(account);
            session.commit();
          }
          accounts.save(account);
          assertThat(account.version).isEqualTo(3);
        });

    assertThat(account.version).isZero();
  }

  @Test
  void writesAfterCommitAreKept() {
    Account account = accounts.find(1);

    inTransaction(
        () ->
            afterCommit(
                () -> {
                  batchAccounts.save(account.add(4));
                  batchOrders.create("a");
                }));

    assertThat(List.of(account.version, points(1), rows("orders"), rows("idempotent_key")))
        .containsExactly(1L, 4L, 1L, 1L);
  }

  @Test
  void staleBatchAfterCommitIsThrownAtTheCall() {
    Account stale = stale(1);

    assertThatThrownBy(() -> inTransaction(() -> afterCommit(() -> batchAccounts.save(stale))))
        .isInstanceOf(StaleVersionException.class);
  }

  @Test
  void writesAfterCommitAreKeptWhenTheTransactionHadGuardedWritesToo() {
    Account account = accounts.find(1);

    inTransaction(
        () -> {
          afterCommit(() -> batchAccounts.save(account.add(4)));
          batchAccounts.save(account.add(1));
        });

    assertThat(List.of(account.version, points(1))).containsExactly(2L, 5L);
  }

  @Test
  void dedupKeysShareTheTransactionAndNeedOne() {
    DedupKeys keys = context.getBean(DedupKeys.class);
    DedupKey key = DedupKey.of("job", "7");

    assertThatThrownBy(() -> keys.claim(key)).isInstanceOf(InvalidGuardException.class);
    rolledBack(REQUIRED, () -> assertThat(keys.claim(key)).isTrue());
    assertThat(keys.find(key)).isEmpty();
    inTransaction(() -> assertThat(keys.claim(key)).isTrue());
    inTransaction(() -> assertThat(keys.claim(key)).isFalse());
  }

  /** What the caller gets when the transaction is doomed after Spring's last chance to throw. */
  Class<? extends RuntimeException> lateFailure() {
    return StaleVersionException.class;
  }

  boolean hasSavepoints() {
    return true;
  }

  private SqlSession openBatch() {
    return context.getBean(SqlSessionFactory.class).openSession(ExecutorType.BATCH);
  }
}
