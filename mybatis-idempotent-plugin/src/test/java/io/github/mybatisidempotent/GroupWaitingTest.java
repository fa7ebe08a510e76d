package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.Vendor;
import io.github.mybatisidempotent.internal.dialect.Failure;
import io.github.mybatisidempotent.internal.jdbc.JdbcCall;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Who waits for whom, for how long, and what they hold meanwhile. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class GroupWaitingTest extends GroupContract {
  private List<Caller> creditsOfTwoAndThree() {
    hold(by(m -> m.credit(1, 1)));
    return queue(List.of(by(m -> m.credit(2, 1)), by(m -> m.credit(3, 1))));
  }

  /** Runs the step on the leader's thread, when it prepares the group's write. */
  private void inLeader(Caller leader, Runnable step) {
    UnaryOperator<String> before = spy.rewrite;
    AtomicBoolean once = new AtomicBoolean();
    spy.rewrite =
        sql -> {
          if (Thread.currentThread() == leader
              && sql.startsWith("UPDATE")
              && !once.getAndSet(true)) {
            step.run();
          }
          return before.apply(sql);
        };
  }

  private Connection lock(long id) throws SQLException {
    Connection rival = db.dataSource().getConnection();
    rival.setAutoCommit(false);
    try (Statement statement = rival.createStatement()) {
      statement.executeUpdate("UPDATE account SET name = 'locked' WHERE id = " + id);
    }
    return rival;
  }

  @Test
  void loneCallIsOneStatement() {
    write(Grouped.class, m -> m.credit(1, 1));
    spy.seen.clear();

    assertThat(write(Grouped.class, m -> m.credit(1, 1))).isEqualTo(1);
    assertThat(spy.seen).singleElement().asString().startsWith("UPDATE account");
  }

  @Test
  void waitersHoldNoConnection() {
    hold(by(m -> m.credit(1, 1)));
    List<Caller> callers = queue(Collections.nCopies(12, by(m -> m.credit(2, 1))));

    assertThat(pool.getHikariPoolMXBean().getActiveConnections()).isEqualTo(1);
    assertThat(release(callers)).containsOnly(1);
    assertThat(pool.getHikariPoolMXBean().getActiveConnections()).isZero();
    assertAccount(2, 212, 19);
  }

  @ParameterizedTest
  @EnumSource(
      value = ExecutorType.class,
      names = {"SIMPLE", "REUSE"})
  void longSessionsShareAPoolOfOne(ExecutorType type) {
    pool.setMaximumPoolSize(1);
    Race.run(
        6,
        thread -> {
          try (SqlSession session = factory.openSession(type, true)) {
            for (int i = 0; i < 5; i++) {
              assertThat(mapper(session, Grouped.class).credit(1, 1)).isEqualTo(1);
            }
          }
        });
    assertAccount(1, 130, 37);
  }

  @Test
  void virtualThreadsFillTheQueueAndTheRestRunAlone() throws Exception {
    assumeTrue(Runtime.version().feature() >= 21);
    ExecutorService threads =
        (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    hold(by(m -> m.credit(1, 1)));

    List<CompletableFuture<Object>> calls =
        Stream.generate(() -> CompletableFuture.supplyAsync(by(m -> m.credit(2, 1)), threads))
            .limit(4096 + 4)
            .toList();
    until(() -> calls.stream().filter(CompletableFuture::isDone).count() >= 4);
    assertAccount(2, 204, 11);
    open();

    assertThat(calls).map(CompletableFuture::join).containsOnly(1);
    assertAccount(2, 4300, 4107);
    threads.shutdown();
  }

  @Test
  void nobodyReturnsBeforeTheCommitEvenIfInterrupted() {
    List<Caller> callers = creditsOfTwoAndThree();
    CountDownLatch sending = new CountDownLatch(1);
    CountDownLatch goOn = new CountDownLatch(1);
    inLeader(
        callers.get(0),
        () -> {
          sending.countDown();
          pass(goOn);
        });
    open();
    pass(sending);
    Caller taken = callers.get(1);

    taken.interrupt();
    until(() -> !taken.isInterrupted() && taken.waitsForGroup());
    assertAccount(3, 300, 7);
    goOn.countDown();

    assertThat(taken.outcome()).isEqualTo(1);
    assertThat(taken.keptInterrupt).isTrue();
    assertAccount(3, 301, 8);
  }

  @Test
  void callerThatIsInterruptedInTheQueueIsNotWritten() {
    List<Caller> callers = creditsOfTwoAndThree();

    callers.get(0).interrupt();

    assertThat((Throwable) sqlError(callers.get(0).outcome()))
        .hasMessageContaining("nothing was written");
    assertThat(callers.get(0).keptInterrupt).isTrue();
    assertThat(release(callers).get(1)).isEqualTo(1);
    assertAccount(2, 200, 7);
    assertAccount(3, 301, 8);
  }

  @Test
  void leaderThatIsInterruptedFinishesItsGroup() {
    List<Caller> callers = creditsOfTwoAndThree();
    inLeader(callers.get(0), () -> Thread.currentThread().interrupt());

    assertThat(release(callers)).containsExactly(1, 1);
    assertThat(callers.get(0).keptInterrupt).isTrue();
    assertAccount(2, 201, 8);
    assertAccount(3, 301, 8);
  }

  @Test
  void leaderThatDiesFailsNobodyElse() {
    List<Caller> callers = creditsOfTwoAndThree();
    inLeader(
        callers.get(0),
        () -> {
          throw new StackOverflowError();
        });

    List<Object> outcomes = release(callers);

    assertThat(outcomes.get(0)).isInstanceOf(StackOverflowError.class);
    assertThat(outcomes.get(1)).isEqualTo(1);
    assertAccount(2, 200, 7);
    assertAccount(3, 301, 8);
    assertThat(write(Grouped.class, m -> m.credit(2, 1))).isEqualTo(1);
  }

  @Test
  void leaderWhoseConnectionIsCutWritesEachCallOnce() {
    assumeTrue(setup.vendor() != Vendor.H2, "the pool does not see that its connection is dead");
    List<Connection> opened = new CopyOnWriteArrayList<>();
    DataSource beneath = pool.getDataSource();
    pool.setDataSource(
        JdbcCall.proxy(
            DataSource.class,
            (proxy, method, arguments) -> {
              Object result = new JdbcCall(method, arguments).on(beneath);
              if (result instanceof Connection connection) {
                opened.add(connection);
              }
              return result;
            }));
    hold(by(m -> m.tryToTake("first", 1, 1)));
    List<Caller> callers =
        queue(List.of(by(m -> m.tryToTake("a", 2, 1)), by(m -> m.tryToTake("b", 3, 1))));
    AtomicBoolean cut = new AtomicBoolean();
    inLeader(
        callers.get(0),
        () -> opened.forEach(each -> cut.compareAndSet(false, cutIfInTransaction(each))));

    assertThat(release(callers)).containsExactly(1, 1);

    assertThat(cut).isTrue();
    assertAccount(2, 199, 8);
    assertAccount(3, 299, 8);
    assertOrdersAndKeys(0, 3);
    assertThat(pool.getHikariPoolMXBean().getActiveConnections()).isZero();
  }

  private static boolean cutIfInTransaction(Connection connection) {
    try {
      if (connection.isClosed() || connection.getAutoCommit()) {
        return false;
      }
      connection.unwrap(Connection.class).close();
      return true;
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  @Test
  void turnThatLastsIsOvertaken() {
    List<Caller> callers = creditsOfTwoAndThree();

    now.addAndGet(TimeUnit.MILLISECONDS.toNanos(100));

    assertThat(callers).map(Caller::outcome).containsExactly(1, 1);
    assertAccount(1, 100, 7);
    open();
  }

  @Test
  void lockedRowHoldsUpOnlyItsOwnCallWhichTimesOutAsAlone() throws SQLException {
    if (setup.vendor() == Vendor.H2) {
      pool.setConnectionInitSql(
          "SET LOCK_TIMEOUT 1500"); // A statement's time-out ends no lock wait.
    }
    List<Caller> callers = creditsOfTwoAndThree();
    inLeader(callers.get(0), () -> now.addAndGet(TimeUnit.SECONDS.toNanos(2)));
    try (Connection rival = lock(2)) {
      open();

      assertThat(callers.get(1).outcome()).isEqualTo(1);
      assertThat(callers.get(0).isAlive()).isTrue();
      SQLException timeout = sqlError(callers.get(0).outcome());
      assertThat(Failure.isCutOff(timeout)).as("%s", timeout).isTrue();
      rival.rollback();
    }
    assertAccount(2, 200, 7);
    assertAccount(3, 301, 8);
  }

  @Test
  void groupLocksItsRowsInOneOrderWhoeverCameFirst() throws SQLException {
    assumeTrue(!db.isMySql5() && setup.vendor() != Vendor.H2, "needs NOWAIT");
    hold(by(m -> m.credit(1, 1)));
    List<Caller> callers = queue(List.of(by(m -> m.credit(3, 1)), by(m -> m.credit(2, 1))));
    CountDownLatch sending = new CountDownLatch(1);
    inLeader(callers.get(0), sending::countDown);
    try (Connection rival = lock(2);
        Statement statement = rival.createStatement()) {
      open();
      pass(sending);
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
      // It waits for row 2, and so must not hold row 3 yet.
      statement.executeQuery("SELECT id FROM account WHERE id = 3 FOR UPDATE NOWAIT").close();
      rival.rollback();
    }
    assertThat(callers).map(Caller::outcome).containsExactly(1, 1);
  }

  @Test
  void groupThatHasUsedUpItsTimeLeavesItsCallsAndTheNextToRunAlone() {
    hold(by(m -> m.tryToTake("first", 1, 1)));
    List<Caller> callers =
        queue(List.of(by(m -> m.tryToTake("a", 2, 1)), by(m -> m.tryToTake("b", 3, 1))));
    UnaryOperator<String> before = spy.rewrite;
    AtomicBoolean once = new AtomicBoolean();
    spy.rewrite =
        sql -> {
          if (Thread.currentThread() == callers.get(0)
              && sql.startsWith("INSERT")
              && !once.getAndSet(true)) {
            now.addAndGet(TimeUnit.SECONDS.toNanos(2));
          }
          return before.apply(sql);
        };

    assertThat(release(callers)).containsExactly(1, 1);
    assertThat(sent("commit")).as("one for each of the three calls").isEqualTo(3);

    hold(by(m -> m.tryToTake("second", 1, 1)));
    assertThat(arrive(by(m -> m.tryToTake("c", 2, 1))).outcome()).isEqualTo(1);
    open();
    assertAccount(2, 198, 9);
  }

  @Test
  void callsThatCannotShareATransactionDoNotWait() {
    hold(by(m -> m.credit(1, 1)));

    Caller inTransaction =
        arrive(
            () -> {
              try (SqlSession session = factory.openSession()) {
                return mapper(session, Grouped.class).credit(2, 5);
              }
            });
    Caller holdingAConnection = arrive(by(m -> m.credit(m.find(3).id, 1)));
    Caller batched =
        arrive(
            () -> {
              try (SqlSession session = factory.openSession(ExecutorType.BATCH, true)) {
                mapper(session, Grouped.class).credit(3, 1);
                return session.flushStatements().size();
              }
            });

    assertThat(List.of(inTransaction, holdingAConnection, batched))
        .map(Caller::outcome)
        .containsExactly(1, 1, 1);
    assertAccount(2, 200, 7);
    assertAccount(3, 302, 9);
    open();
  }

  @Test
  void sqlWithAFunctionRunsAlone() {
    hold(by(m -> m.withFunction(1, 1)));

    assertThat(arrive(by(m -> m.withFunction(2, -1))).outcome()).isEqualTo(1);
    assertAccount(2, 201, 8);
    open();
  }

  @Test
  void callsThroughAnUnknownDataSourceRunAlone() {
    factory =
        groupFactory(new Configuration(), spy.watch(db.dataSource()), new IdempotentInterceptor());
    hold(by(m -> m.credit(1, 1)));

    assertThat(arrive(by(m -> m.credit(2, 1))).outcome()).isEqualTo(1);
    open();
  }

  @Test
  void checkThatWaitsForTheCommitKeepsCallsApart() {
    assumeTrue(setup.vendor() == Vendor.POSTGRESQL);
    db.execute(
        "ALTER TABLE orders ADD CONSTRAINT late FOREIGN KEY (amount) REFERENCES account DEFERRABLE INITIALLY DEFERRED");
    try {
      hold(by(m -> m.add(new Order("first", 1))));

      assertThat(sqlError(arrive(by(m -> m.add(new Order("a", 9)))).outcome()).getSQLState())
          .isEqualTo("23503");
    } finally {
      open();
      db.execute("ALTER TABLE orders DROP CONSTRAINT late");
    }
  }
}
