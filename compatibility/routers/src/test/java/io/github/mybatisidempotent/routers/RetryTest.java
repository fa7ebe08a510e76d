package io.github.mybatisidempotent.routers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.DedupKey;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.fixtures.Race;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.junit.jupiter.api.Test;
import org.mybatis.spring.SqlSessionTemplate;
import org.mybatis.spring.transaction.SpringManagedTransactionFactory;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** {@code @RetryOnStale} on a method that has no transaction of its own. */
class RetryTest extends RoutedApp {
  private final AtomicInteger attempts = new AtomicInteger();

  /** Adds a point on PostgreSQL, and loses to a rival the first time. */
  private void loseOnce() {
    Account account = find(POSTGRESQL, 1).add(1);
    if (attempts.incrementAndGet() == 1) {
      rivalWrites(POSTGRESQL, 1);
    }
    on(POSTGRESQL, () -> ledger.save(account));
  }

  @Test
  void eachWriteGoesToItsOwnDatabaseOnce() {
    work.retried(
        () -> {
          ledger.save(ledger.find(1).add(7));
          loseOnce();
        });
    assertThat(attempts).hasValue(2);
    assertThat(List.of(points(MYSQL, 1), points(POSTGRESQL, 1))).containsExactly(7L, 101L);
  }

  @Test
  void oneQueryReadsEachDatabase() {
    rivalWrites(POSTGRESQL, 1);
    work.retried(
        () ->
            assertThat(List.of(find(MYSQL, 1).points, find(POSTGRESQL, 1).points))
                .containsExactly(0, 100));
  }

  @Test
  void racingIncrementsAddUpInBothDatabases() {
    Race.run(
        4,
        thread -> {
          for (int i = 0; i < 10; i++) {
            work.retried(
                () ->
                    List.of(MYSQL, POSTGRESQL)
                        .forEach(db -> on(db, () -> ledger.save(ledger.find(1).add(1)))));
          }
        });
    assertThat(List.of(points(MYSQL, 1), points(POSTGRESQL, 1))).containsOnly(40L);
  }

  @Test
  void transactionalMethodJoinsAndItsCallbackWaitsForTheCommit() {
    List<Long> seen = new ArrayList<>();
    work.retried(
        () -> {
          work.required(
              () -> {
                ledger.save(ledger.find(1).add(1));
                TransactionSynchronizationManager.registerSynchronization(
                    new TransactionSynchronization() {
                      @Override
                      public void afterCommit() {
                        seen.add(points(MYSQL, 1));
                        ledger.order("after");
                      }
                    });
              });
          on(POSTGRESQL, () -> work.required(this::loseOnce));
          on(POSTGRESQL, () -> work.readOnly(() -> ledger.find(1)));
        });
    assertThat(seen).containsExactly(1L);
    assertThat(List.of(points(POSTGRESQL, 1), rows(MYSQL, "orders"))).containsExactly(101L, 1L);
  }

  @Test
  void swallowedFailureOfAJoinedMethodStopsTheCommit() {
    assertThatThrownBy(
            () -> work.retried(() -> rolledBack(work::required, () -> ledger.order("a"))))
        .isInstanceOf(UnexpectedRollbackException.class);
    assertThat(rows(MYSQL, "orders")).isZero();
  }

  @Test
  void methodsThatSuspendTheAttemptOutlastIt() {
    rolledBack(
        work::retried,
        () -> {
          ledger.order("undone");
          work.requiresNew(() -> ledger.order("new"));
          on(POSTGRESQL, () -> work.notSupported(() -> ledger.order("none")));
          ledger.order("undone too");
        });
    assertThat(db(MYSQL).rows("SELECT request_id FROM orders")).containsExactly(List.of("new"));
    assertThat(rows(POSTGRESQL, "orders")).isOne();
  }

  @Test
  void notSupportedIsRetriedWithNoTransaction() {
    Ledger batch = batch();
    on(POSTGRESQL, () -> work.retriedWithoutTransaction(this::loseOnce));
    work.notSupported(() -> batch.save(batch.find(1).add(1)));
    assertThat(List.of(points(MYSQL, 1), points(POSTGRESQL, 1))).containsExactly(1L, 101L);
  }

  @Test
  void snapshotThatIsTooOldForALockIsRetried() {
    work.retried(
        () -> {
          ledger.find(1);
          if (attempts.incrementAndGet() == 1) {
            CompletableFuture.runAsync(() -> work.locked("retry", () -> ledger.overwrite(1, 5)))
                .join();
          }
          work.required(
              () -> work.locked("retry", () -> ledger.overwrite(1, ledger.find(1).points + 1)));
        });
    assertThat(attempts).hasValue(2);
    assertThat(points(MYSQL, 1)).isEqualTo(6);
  }

  @Test
  void attemptIsUndoneThoughItsCallerSharesASession() {
    work.notSupported(
        () -> {
          ledger.find(1);
          work.retried(
              () -> {
                ledger.tag("attempt " + attempts.get());
                loseOnce();
              });
          ledger.tag("after");
        });
    assertThat(List.of(rows(MYSQL, "tag"), points(POSTGRESQL, 1), points(MYSQL, 1)))
        .containsExactly(2L, 101L, 0L);
  }

  @Test
  void supportsPicksItsDatabaseAtTheFirstStatement() {
    work.retried(() -> work.supports(() -> on(POSTGRESQL, () -> ledger.order("a"))));
    assertThat(List.of(rows(MYSQL, "orders"), rows(POSTGRESQL, "orders"))).containsExactly(0L, 1L);
  }

  @Test
  void transactionInsideSupportsPicksItsOwnDatabase() {
    work.retried(
        () ->
            work.supports(
                () -> {
                  ledger.tag("attempt " + attempts.get());
                  on(POSTGRESQL, () -> work.required(this::loseOnce));
                  ledger.tag("after");
                }));
    assertThat(List.of(rows(MYSQL, "tag"), points(POSTGRESQL, 1), points(MYSQL, 1)))
        .containsExactly(2L, 101L, 0L);
  }

  @Test
  void laterTransactionDoesNotHideASwallowedFailure() {
    assertThatThrownBy(
            () ->
                work.retried(
                    () -> {
                      rolledBack(work::required, () -> ledger.order("a"));
                      work.requiresNew(() -> ledger.tag("audit"));
                    }))
        .isInstanceOf(UnexpectedRollbackException.class);
    assertThat(List.of(rows(MYSQL, "orders"), rows(MYSQL, "tag"))).containsExactly(0L, 1L);
  }

  @Test
  void claimOfAFailedAttemptIsFreeForTheNext() {
    List<Boolean> claimed = new ArrayList<>();
    work.retried(
        () -> {
          work.supports(() -> claimed.add(keys.claim(DedupKey.of("claims", "a"))));
          loseOnce();
        });
    assertThat(claimed).containsExactly(true, true);
    assertThat(rows(MYSQL, "idempotent_key")).isOne();
  }

  @Test
  void attemptThatWroteBesideTheRouterIsNotRunAgain() {
    Configuration configuration =
        new Configuration(
            new Environment(
                "beside", new SpringManagedTransactionFactory(), db(MYSQL).dataSource()));
    configuration.addMapper(Ledger.class);
    SqlSessionFactory factory = new SqlSessionFactoryBuilder().build(configuration);
    context.getAutowireCapableBeanFactory().initializeBean(factory, "beside");
    Ledger beside = new SqlSessionTemplate(factory).getMapper(Ledger.class);
    failureOf(
        StaleVersionException.class,
        () ->
            work.retried(
                () -> {
                  beside.save(beside.find(1).add(1));
                  loseOnce();
                }));
    assertThat(List.of(points(MYSQL, 1), points(POSTGRESQL, 1))).containsExactly(1L, 100L);
  }
}
