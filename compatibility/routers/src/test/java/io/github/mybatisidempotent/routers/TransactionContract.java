package io.github.mybatisidempotent.routers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.DedupKey;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.RowCountException;
import io.github.mybatisidempotent.StaleRetry;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.spring.KeyLockedException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What holds in each kind of transaction that spans a router's databases. */
abstract class TransactionContract extends RoutedApp {
  @Retention(RetentionPolicy.RUNTIME)
  @ParameterizedTest
  @ValueSource(strings = {MYSQL, POSTGRESQL})
  @interface OnEach {}

  abstract void transaction(Runnable work);

  abstract void newTransaction(Runnable work);

  private void transactionOn(String db, Runnable work) {
    on(db, () -> transaction(work));
  }

  @OnEach
  void commitKeepsVersionsAndKeys(String db) {
    Account account = find(db, 1);
    transactionOn(
        db,
        () -> {
          ledger.save(account.add(1));
          ledger.save(account.add(1));
          assertThat(List.of(ledger.order("a"), ledger.order("a"))).containsExactly(1, 0);
          assertThat(List.of(ledger.orderIfAbsent("b"), ledger.orderIfAbsent("b")))
              .containsExactly(1, 0);
        });
    assertThat(List.of(account.version, points(db, 1), rows(db, "orders"))).containsOnly(2L);
  }

  @Test
  void rollbackRestoresVersionsAndFreesKeysInEveryDatabase() {
    Map<String, Account> accounts = Map.of(MYSQL, find(MYSQL, 1), POSTGRESQL, find(POSTGRESQL, 1));
    rolledBack(
        this::transaction,
        () ->
            accounts.forEach(
                (db, account) ->
                    on(
                        db,
                        () -> {
                          ledger.save(account.add(1));
                          ledger.save(account.add(1));
                          ledger.order("a");
                          assertThat(account.version).isEqualTo(2);
                        })));
    accounts.forEach(
        (db, account) -> {
          assertThat(List.of(account.version, points(db, 1), rows(db, "idempotent_key")))
              .containsOnly(0L);
          rivalWrites(db, 1);
          failureOf(StaleVersionException.class, () -> on(db, () -> ledger.save(account)));
        });
  }

  @OnEach
  void wrongCountIsTakenBackInATransactionThatGoesOn(String db) {
    transactionOn(
        db,
        () -> {
          ledger.tag("before");
          failureOf(RowCountException.class, () -> ledger.bonusForNine("a"));
        });
    failureOf(RowCountException.class, () -> on(db, () -> ledger.bonusForNine("a")));

    assertThat(List.of(points(db, 1), rows(db, "idempotent_key"), rows(db, "tag")))
        .containsExactly(0L, 0L, 1L);
  }

  @OnEach
  void claimEndsWithTheTransaction(String db) {
    DedupKey key = DedupKey.of("claims", "a");
    on(
        db,
        () -> {
          rolledBack(this::transaction, () -> assertThat(keys.claim(key)).isTrue());
          transaction(() -> assertThat(keys.claim(key)).isTrue());
          transaction(() -> assertThat(keys.claim(key)).isFalse());
          assertThatThrownBy(() -> keys.claim(key)).hasMessageContaining("There is no transaction");
        });
  }

  @Test
  void newTransactionKeepsItsOwnOutcome() {
    Account outer = find(MYSQL, 1);
    Account inner = find(MYSQL, 2);
    rolledBack(
        this::transaction,
        () -> {
          ledger.save(outer.add(1));
          newTransaction(() -> ledger.save(inner.add(1)));
          ledger.save(outer.add(1));
        });
    assertThat(List.of(outer.version, points(MYSQL, 1))).containsOnly(0L);
    assertThat(List.of(inner.version, points(MYSQL, 2))).containsOnly(1L);
  }

  @Test
  void swallowedFailureThatAbortsOneDatabaseStopsTheCommitInAll() {
    Account first = find(MYSQL, 1);
    Account second = find(POSTGRESQL, 1);
    assertThatThrownBy(
            () ->
                transaction(
                    () -> {
                      on(POSTGRESQL, () -> ledger.save(second.add(1)));
                      on(MYSQL, () -> ledger.save(first.add(1)));
                      on(
                          POSTGRESQL,
                          () -> {
                            ledger.tag("a");
                            assertThatThrownBy(() -> ledger.tag("a"))
                                .hasMessageContaining("duplicate key");
                          });
                    }))
        .hasMessageContaining("This transaction cannot commit");
    assertThat(List.of(first.version, second.version, points(MYSQL, 1), points(POSTGRESQL, 1)))
        .containsOnly(0L);
  }

  @Test
  void failedCommitThrowsAndRestoresVersions() {
    Account account = find(POSTGRESQL, 1).add(1);
    failureOf(
        SQLException.class,
        () ->
            transactionOn(
                POSTGRESQL,
                () -> {
                  ledger.save(account);
                  ledger.failAtCommit();
                }));
    assertThat(List.of(account.version, points(POSTGRESQL, 1))).containsOnly(0L);
  }

  @Test
  void retryInCodeIsRefusedWhereItCouldNotRollBack() {
    SqlSessionFactory plain =
        new SqlSessionFactoryBuilder()
            .build(
                new Configuration(
                    new Environment(
                        "plain", new JdbcTransactionFactory(), context.getBean(DataSource.class))));
    assertThat(
            failureOf(
                InvalidGuardException.class,
                () -> transaction(() -> StaleRetry.defaults().inTransaction(plain, session -> 1))))
        .hasMessageContaining("StaleRetry.inTransaction");
  }

  @Test
  void conflictWithASnapshotIsAStaleVersion() {
    StaleVersionException stale =
        failureOf(
            StaleVersionException.class,
            () ->
                transactionOn(
                    POSTGRESQL,
                    () -> {
                      ledger.keepSnapshot();
                      Account account = ledger.find(1).add(1);
                      rivalWrites(POSTGRESQL, 1);
                      ledger.save(account);
                    }));
    assertThat(stale).hasMessageContaining("found 1");
  }

  @OnEach
  void batchIsCheckedAndFollowsTheRollback(String db) {
    Account account = find(db, 1);
    on(db, () -> rolledBack(this::transaction, () -> batch().save(account.add(1))));
    assertThat(List.of(account.version, points(db, 1))).containsOnly(0L);
    transactionOn(db, () -> batch().save(account));
    assertThat(List.of(account.version, points(db, 1))).containsOnly(1L);
  }

  @OnEach
  void swallowedConflictInABatchStopsTheCommit(String db) {
    Account fresh = find(db, 1).add(1);
    Account stale = find(db, 2).add(1);
    rivalWrites(db, 2);
    assertThat(
            failureOf(
                StaleVersionException.class,
                () ->
                    transactionOn(
                        db,
                        () -> {
                          try (SqlSession session = batchSession()) {
                            session.getMapper(Ledger.class).save(fresh);
                            session.getMapper(Ledger.class).save(stale);
                            assertThatThrownBy(session::flushStatements)
                                .isInstanceOf(StaleVersionException.class);
                          }
                        })))
        .hasMessageContaining("cannot commit");
    assertThat(List.of(fresh.version, points(db, 1))).containsOnly(0L);
  }

  @OnEach
  void batchThatStillWaitsIsSentBeforeTheCommit(String db) {
    Account account = find(db, 1).add(1);
    try (SqlSession session = batchSession()) {
      transactionOn(
          db,
          () -> {
            session.getMapper(Ledger.class).save(account);
            session.getMapper(Ledger.class).order("a");
            assertThat(account.version).isZero();
          });
    }
    assertThat(List.of(account.version, points(db, 1), rows(db, "orders"))).containsOnly(1L);
  }

  @OnEach
  void staleListWritesNothingAndTheTransactionGoesOn(String db) {
    List<Account> accounts = List.of(find(db, 1).add(1), find(db, 2).add(2), find(db, 3).add(3));
    rivalWrites(db, 2);
    transactionOn(
        db,
        () -> {
          ledger.order("a");
          assertThatThrownBy(() -> ledger.addAll(accounts))
              .isInstanceOf(StaleVersionException.class);
          ledger.addAll(List.of(accounts.get(2)));
        });
    assertThat(List.of(points(db, 1), points(db, 2), points(db, 3), rows(db, "orders")))
        .containsExactly(0L, 100L, 3L, 1L);
    assertThat(accounts).extracting(account -> account.version).containsExactly(0L, 0L, 1L);
  }

  @OnEach
  void listsWithDuplicatesWriteEachRowOnce(String db) {
    transactionOn(
        db,
        () -> {
          ledger.order("b");
          ledger.tag("b");
          assertThat(ledger.orderAll(List.of("a", "b", "c", "a"))).isEqualTo(2);
          assertThat(ledger.tagAll(List.of("a", "b", "c"))).isEqualTo(2);
        });
    assertThat(List.of(rows(db, "orders"), rows(db, "idempotent_key"), rows(db, "tag")))
        .containsOnly(3L);
  }

  @Test
  void retryLeavesTheCallersTransactionToTheCaller() {
    AtomicInteger attempts = new AtomicInteger();
    failureOf(
        StaleVersionException.class,
        () ->
            transaction(
                () ->
                    work.retried(
                        () -> {
                          attempts.incrementAndGet();
                          Account account = ledger.find(1).add(1);
                          rivalWrites(MYSQL, 1);
                          ledger.save(account);
                        })));
    assertThat(attempts).hasValue(1);
  }

  @Test
  void lockIsKeptUntilTheTransactionEnds() {
    Runnable rival = () -> CompletableFuture.runAsync(() -> work.lockedAtOnce("kept")).join();
    Runnable lockAndReturn =
        () -> {
          work.locked("kept", () -> {});
          failureOf(KeyLockedException.class, rival);
        };
    transaction(lockAndReturn);
    rival.run();
    rolledBack(this::transaction, lockAndReturn);
    rival.run();
  }

  @Test
  void lockTurnsAwayASnapshotThatIsOlderThanItsLastHolder() {
    assertThatThrownBy(
            () ->
                transaction(
                    () -> {
                      ledger.find(1);
                      CompletableFuture.runAsync(
                              () -> work.locked("old", () -> ledger.overwrite(1, 5)))
                          .join();
                      work.locked("old", () -> ledger.overwrite(1, ledger.find(1).points + 1));
                    }))
        .hasMessageContaining("snapshot");
    assertThat(points(MYSQL, 1)).isEqualTo(5);
  }

  @OnEach
  void lockedIncrementsAddUp(String db) {
    Race.run(
        4,
        thread -> {
          for (int i = 0; i < 10; i++) {
            transactionOn(
                db, () -> work.locked("sum", () -> ledger.overwrite(1, ledger.find(1).points + 1)));
          }
        });
    assertThat(points(db, 1)).isEqualTo(40);
  }

  private SqlSession batchSession() {
    return context.getBean(SqlSessionFactory.class).openSession(ExecutorType.BATCH);
  }
}
