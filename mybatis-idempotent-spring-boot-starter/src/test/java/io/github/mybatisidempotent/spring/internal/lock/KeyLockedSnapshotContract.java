package io.github.mybatisidempotent.spring.internal.lock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.Vendor;
import io.github.mybatisidempotent.spring.KeyLocked;
import io.github.mybatisidempotent.spring.KeyLockedException;
import io.github.mybatisidempotent.spring.RetryOnStale;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** A locked method inside a caller's transaction that keeps its snapshot. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class KeyLockedSnapshotContract {
  interface Balances {
    @Select("SELECT points FROM balance WHERE id = #{id}")
    int points(long id);

    @Update("UPDATE balance SET points = #{points} WHERE id = #{id}")
    void setPoints(long id, int points);
  }

  static class Bank {
    private final Balances balances;

    Bank(SqlSessionTemplate session) {
      session.getConfiguration().addMapper(Balances.class);
      balances = session.getMapper(Balances.class);
    }

    @KeyLocked(scope = "balance", key = "#id", waitMillis = 60_000)
    @Transactional
    public void add(long id, int points) {
      change(id, points);
    }

    @KeyLocked(scope = "balance", key = "#id")
    @Transactional(propagation = Propagation.REQUIRES_NEW)
    public void addApart(long id, int points) {
      change(id, points);
    }

    @KeyLocked(scope = "balance", key = "#id")
    @Transactional(propagation = Propagation.NESTED)
    public void addNested(long id, int points) {
      change(id, points);
    }

    @KeyLocked(scope = "balance", key = "#id")
    public void addWithoutTransactional(long id, int points) {
      change(id, points);
    }

    @KeyLocked(scope = "balance", key = "#id")
    @Transactional("other")
    public void addInOthersTransaction(long id, int points) {
      change(id, points);
    }

    @KeyLocked(scope = "balance", key = "#id")
    @Transactional(transactionManager = "other", propagation = Propagation.NOT_SUPPORTED)
    public void addOutsideOthersTransaction(long id, int points) {
      change(id, points);
    }

    @RetryOnStale(maxAttempts = 1000, maxDelayMillis = 50)
    @Transactional(isolation = Isolation.REPEATABLE_READ)
    public void retried(Runnable work) {
      work.run();
    }

    @KeyLocked(scope = "balance", key = "#id")
    public int lockedPoints(long id) {
      return points(id);
    }

    public int points(long id) {
      return balances.points(id);
    }

    private void change(long id, int points) {
      balances.setPoints(id, balances.points(id) + points);
    }
  }

  static class TwoManagers {
    @Bean
    @Primary
    PlatformTransactionManager own(DataSource source) {
      return new DataSourceTransactionManager(source);
    }

    /** To Spring, a wrapper is another data source. */
    @Bean
    PlatformTransactionManager other(DataSource source) {
      return new DataSourceTransactionManager(new DelegatingDataSource(source));
    }
  }

  private LockApp app;
  private Bank bank;

  private final Vendor vendor;

  KeyLockedSnapshotContract(Vendor vendor) {
    this.vendor = vendor;
  }

  @BeforeAll
  void start() {
    app = new LockApp(vendor, Bank.class, TwoManagers.class);
    app.db.execute(
        "CREATE TABLE balance (id INT PRIMARY KEY, points INT)",
        "INSERT INTO balance VALUES (1, 0), (2, 0)");
    bank = app.bean(Bank.class);
  }

  @AfterAll
  void stop() {
    if (app != null) {
      app.close();
    }
  }

  @BeforeEach
  void reset() {
    app.db.execute("UPDATE balance SET points = 100");
  }

  @Test
  void transferPastARivalRollsBack() {
    assertTooOld(() -> transfer(() -> elsewhere(() -> bank.add(2, 5))));
    assertPoints(100, 105);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void workUnderAnotherManagerLastsUntilItsCallerCommits(boolean inItsTransaction) {
    CompletableFuture<Void> written = new CompletableFuture<>();
    CompletableFuture<Void> read = new CompletableFuture<>();
    Runnable holder =
        () -> {
          if (inItsTransaction) {
            bank.addInOthersTransaction(1, 5);
          } else {
            bank.addOutsideOthersTransaction(1, 5);
          }
          written.complete(null);
          read.orTimeout(1, TimeUnit.MINUTES).join();
        };
    Runnable rival =
        () -> {
          assertThat(bank.points(1)).isEqualTo(100);
          read.complete(null);
          bank.add(1, 10);
        };

    Race.run(
        2,
        thread -> {
          if (thread == 0) {
            run(app.bean(PlatformTransactionManager.class), Isolation.READ_COMMITTED, holder);
          } else {
            written.orTimeout(1, TimeUnit.MINUTES).join();
            assertTooOld(rival);
          }
        });

    assertPoints(105, 100);
  }

  @Test
  void retriedTransferAddsToTheRivalsWrite() {
    AtomicInteger attempts = new AtomicInteger();
    bank.retried(
        () ->
            transfer(
                () -> {
                  if (attempts.incrementAndGet() == 1) {
                    elsewhere(() -> bank.add(2, 5));
                  }
                }));
    assertPoints(90, 115);
    assertThat(attempts).hasValue(2);
  }

  @Test
  void transfersWithNoRivalForTheirKeysWork() {
    for (int i = 0; i < 10; i++) {
      repeatable(() -> transfer(() -> elsewhere(() -> app.service.waiting(2, app::addPoint))));
    }
    assertPoints(0, 200);
  }

  @Test
  void readCommittedSeesTheRival() {
    run(
        app.bean(PlatformTransactionManager.class),
        Isolation.READ_COMMITTED,
        () -> transfer(() -> elsewhere(() -> bank.add(2, 5))));
    assertPoints(90, 115);
  }

  @Test
  void transactionThatHasRunNoStatementSeesTheRival() {
    assumeTrue(vendor != Vendor.H2, "H2 does not tell whether a transaction has run a statement");
    repeatable(
        () -> {
          elsewhere(() -> transfer(() -> {}));
          transfer(() -> {});
        });
    assertPoints(80, 120);
  }

  @Test
  void readOutsideMyBatisIsASnapshotToo() {
    assertTooOld(
        () -> {
          new JdbcTemplate(app.db.dataSource()).queryForList("SELECT * FROM balance");
          elsewhere(() -> bank.addWithoutTransactional(2, 5));
          bank.addNested(2, 10);
        });
    assertPoints(100, 105);
  }

  @Test
  void callersOwnNewTransactionIsARival() {
    assertTooOld(
        () -> {
          bank.points(2);
          bank.addApart(2, 5);
          bank.add(2, 10);
        });
    assertPoints(100, 105);
  }

  @Test
  void newTransactionHasANewSnapshot() {
    repeatable(
        () -> {
          bank.points(2);
          elsewhere(() -> bank.add(2, 5));
          bank.addApart(2, 10);
        });
    assertPoints(100, 115);
  }

  @Test
  void transactionIsNoRivalToItsOwnCallbacks() {
    repeatable(
        () -> {
          bank.add(1, -10);
          TransactionSynchronizationManager.registerSynchronization(
              new TransactionSynchronization() {
                @Override
                public void afterCommit() {
                  assertThat(bank.lockedPoints(1)).isEqualTo(90);
                }
              });
        });
    assertPoints(90, 100);
  }

  @Test
  void callerThatCatchesTheFailureCannotCommit() {
    assertThatThrownBy(
            () ->
                repeatable(
                    () -> {
                      bank.add(1, -10);
                      elsewhere(() -> bank.add(2, 5));
                      assertThatThrownBy(() -> bank.addWithoutTransactional(2, 10))
                          .isInstanceOf(KeyLockedException.class);
                      assertThatThrownBy(() -> bank.addWithoutTransactional(2, 10))
                          .isInstanceOf(KeyLockedException.class);
                    }))
        .isInstanceOf(UnexpectedRollbackException.class);
    assertPoints(100, 105);
  }

  @Test
  void managerThatIsNoBeanHasToLockFirst() {
    PlatformTransactionManager own = new DataSourceTransactionManager(app.db.dataSource());
    bank.add(2, 5);
    assertThatThrownBy(
            () ->
                run(
                    own,
                    Isolation.REPEATABLE_READ,
                    () -> {
                      bank.points(2);
                      bank.add(2, 10);
                    }))
        .isInstanceOf(InvalidGuardException.class)
        .hasMessageContaining("transaction manager a bean");
    if (vendor != Vendor.H2) {
      run(own, Isolation.REPEATABLE_READ, () -> transfer(() -> {}));
      assertPoints(90, 115);
    }
  }

  @Test
  void lazyConnectionIsNotOpenedToAskAboutItsSnapshot() {
    AtomicInteger opened = new AtomicInteger();
    DataSource counted =
        new DelegatingDataSource(app.db.dataSource()) {
          @Override
          public Connection getConnection() throws SQLException {
            opened.incrementAndGet();
            return super.getConnection();
          }
        };
    LazyConnectionDataSourceProxy lazy = new LazyConnectionDataSourceProxy(counted);
    run(
        new DataSourceTransactionManager(lazy),
        Isolation.REPEATABLE_READ,
        () -> {
          opened.set(0);
          app.service.plain(1, () -> assertThat(opened).hasValue(0));
        });
  }

  @Test
  void racingTransfersThatReadFirstLoseNothing() {
    Race.run(
        8,
        thread -> {
          for (int i = 0; i < 5; i++) {
            bank.retried(
                () -> {
                  bank.points(1);
                  transfer(() -> {});
                });
            bank.add(2, 1);
            Race.progress();
          }
        });
    assertPoints(100 - 400, 100 + 400 + 40);
  }

  private void transfer(Runnable between) {
    bank.add(1, -10);
    between.run();
    bank.add(2, 10);
  }

  private static void elsewhere(Runnable rival) {
    Race.run(1, thread -> rival.run());
  }

  private void repeatable(Runnable work) {
    run(app.bean(PlatformTransactionManager.class), Isolation.REPEATABLE_READ, work);
  }

  private static void run(PlatformTransactionManager manager, Isolation isolation, Runnable work) {
    TransactionTemplate template = new TransactionTemplate(manager);
    template.setIsolationLevel(isolation.value());
    template.executeWithoutResult(status -> work.run());
  }

  private void assertTooOld(Runnable work) {
    assertThatThrownBy(() -> repeatable(work))
        .isInstanceOf(KeyLockedException.class)
        .hasMessageContainingAll("Bank.add", "snapshot", "@RetryOnStale")
        .hasCauseInstanceOf(SQLTransactionRollbackException.class);
  }

  private void assertPoints(int first, int second) {
    assertThat(app.db.rows("SELECT points FROM balance ORDER BY id"))
        .containsExactly(List.of(first), List.of(second));
    assertThat(app.entriesInMemory()).isZero();
  }
}
