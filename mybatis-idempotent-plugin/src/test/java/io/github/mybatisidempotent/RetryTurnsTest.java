package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;

import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.TransactionIsolationLevel;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** After a conflict, retries queue for the row and lock it before they read. */
@ParameterizedClass
@MethodSource("setups")
class RetryTurnsTest extends Contract {
  private static final StaleRetry TWICE = StaleRetry.defaults().maxAttempts(2);

  static Stream<Setup> setups() {
    return Stream.concat(
        Setup.databases(),
        Setup.isolations()
            .filter(
                setup ->
                    setup.vendor() == Vendor.POSTGRESQL
                        && setup.isolation() == TransactionIsolationLevel.REPEATABLE_READ));
  }

  private static int add(SqlSession session, long id) {
    Accounts accounts = mapper(session, Accounts.class);
    Account account = accounts.find(id);
    account.point++;
    return accounts.save(account);
  }

  /**
   * Loses its first attempt on row 1, and does the given work in its second before it adds a point.
   */
  private int afterAConflict(
      StaleRetry retry, Consumer<SqlSession> first, Consumer<SqlSession> second) {
    AtomicInteger attempts = new AtomicInteger();
    return retry.inTransaction(
        factory,
        session -> {
          first.accept(session);
          Account account = mapper(session, Accounts.class).find(1);
          if (attempts.incrementAndGet() == 1) {
            db.update("UPDATE account SET version = version + 1 WHERE id = 1");
          } else {
            second.accept(session);
          }
          account.point++;
          return mapper(session, Accounts.class).save(account);
        });
  }

  private List<String> secondAttempt() {
    List<String> seen = List.copyOf(spy.seen);
    return seen.subList(seen.lastIndexOf("rollback"), seen.size()).stream()
        .filter(sql -> sql.contains("account"))
        .map(sql -> sql.startsWith("UPDATE") ? "write" : sql.contains(" FOR ") ? "lock" : "read")
        .toList();
  }

  @Test
  void secondAttemptCannotLoseEvenToAnotherProcess() {
    List<SqlSessionFactory> processes =
        List.of(factory, factory(new Configuration(), new IdempotentInterceptor()));

    Race.run(
        12,
        thread -> {
          for (int i = 0; i < 10; i++) {
            TWICE.inTransaction(processes.get(thread % 2), session -> add(session, 1));
          }
        });

    assertAccount(1, 220, 127);
  }

  @Test
  void workThatOpensItsOwnSessionCannotLoseEither() {
    Race.run(
        8,
        thread -> {
          for (int i = 0; i < 8; i++) {
            TWICE.call(
                attempt -> {
                  try (SqlSession session = factory.openSession()) {
                    add(session, 1);
                    session.commit();
                    return null;
                  }
                });
          }
        });

    assertAccount(1, 164, 71);
  }

  @Test
  void rowWithNoConflictIsNotLocked() {
    afterAConflict(TWICE, session -> {}, session -> {});
    assertThat(secondAttempt()).containsExactly("lock", "read", "write");
    spy.seen.clear();

    TWICE.inTransaction(factory, session -> add(session, 1));

    assertThat(spy.seen)
        .filteredOn(sql -> sql.contains("account"))
        .hasSize(2)
        .noneMatch(sql -> sql.contains(" FOR "));
  }

  @Test
  void severalRowsAreLockedInTheOrderOfTheirWritesAndNeverDeadlock() {
    List<Throwable> others = new CopyOnWriteArrayList<>();

    Race.run(
        9,
        thread -> {
          for (int i = 0; i < 6; i++) {
            StaleRetry.defaults()
                .maxAttempts(3)
                .inTransaction(
                    factory,
                    session -> {
                      try {
                        return (thread % 3 == 0 ? 0 : add(session, 1)) + add(session, 2);
                      } catch (PersistenceException e) {
                        others.add(e);
                        throw e;
                      }
                    });
          }
        });

    assertThat(others).isEmpty();
    assertAccount(1, 136, 43);
    assertAccount(2, 254, 61);
  }

  @Test
  void lockDoesNotOvertakeAnotherWrite() {
    afterAConflict(
        TWICE,
        session -> {
          mapper(session, Accounts.class).find(2);
          mapper(session, Accounts.class).renameUnguarded(2, "first");
        },
        session -> {});

    assertThat(secondAttempt()).containsExactly("read", "write", "lock", "read", "write");
  }

  @Test
  void nestedRetryOfTheSameRowDoesNotWaitForItsCaller() {
    assumeThat(setup.keepsSnapshot()).isFalse();

    afterAConflict(
        TWICE,
        session -> {
          mapper(session, Accounts.class).find(2);
          TWICE.inTransaction(factory, inner -> add(inner, 1));
        },
        session -> {});

    assertAccount(1, 103, 11);
  }

  /** Runs the work while another thread has the turn at row 1, and then lets that one finish. */
  private void whileTheTurnIsTaken(Runnable work) {
    CompletableFuture<Void> taken = new CompletableFuture<>();
    CompletableFuture<Void> finish = new CompletableFuture<>();
    CompletableFuture<Integer> holder =
        inBackground(
            () ->
                afterAConflict(
                    TWICE,
                    session -> {},
                    session -> {
                      taken.complete(null);
                      finish.join();
                    }));
    try {
      taken.orTimeout(1, TimeUnit.MINUTES).join();
      work.run();
    } finally {
      finish.complete(null);
    }
    assertThat(holder.join()).isOne();
  }

  @Test
  void newCallersWaitWithoutAConnectionAndOtherRowsDoNot() throws InterruptedException {
    List<Integer> order = new CopyOnWriteArrayList<>();
    List<Thread> waiters = new ArrayList<>();

    whileTheTurnIsTaken(
        () -> {
          for (int i = 0; i < 5; i++) {
            int number = i;
            Thread waiter =
                new Thread(
                    () ->
                        TWICE.inTransaction(
                            factory, session -> add(session, 1) > 0 && order.add(number)));
            waiters.add(waiter);
            waiter.start();
            TurnsTest.awaitQueued(waiter);
          }
          assertThat(db.dataSource().getHikariPoolMXBean().getActiveConnections()).isLessThan(3);
          assertThat(TWICE.<Integer>inTransaction(factory, session -> add(session, 2))).isOne();
        });
    for (Thread waiter : waiters) {
      waiter.join(60_000);
    }

    assertThat(order).containsExactlyInAnyOrder(0, 1, 2, 3, 4);
    assertAccount(1, 106, 14);
  }

  interface Locking {
    @Select("SELECT id FROM account WHERE id = #{id} FOR UPDATE")
    long lock(long id);
  }

  /** A wait for the attempt's own lock then fails the test, and does not hang it. */
  private static SqlSessionFactory impatient(SqlSessionFactory factory) {
    factory.getConfiguration().setDefaultStatementTimeout(3);
    return factory;
  }

  private static void rename(SqlSessionFactory factory) {
    try (SqlSession other = impatient(factory).openSession(true)) {
      mapper(other, Accounts.class).renameUnguarded(1, "flagged");
    }
  }

  /** Only a later attempt does the work, between its read and its write, which it then skips. */
  private void onRetryOnly(IntConsumer work) {
    TWICE.call(
        attempt -> {
          try (SqlSession session = factory.openSession()) {
            Account account = mapper(session, Accounts.class).find(1);
            if (attempt == 1) {
              rivalWrites(1);
              mapper(session, Accounts.class).save(account);
            }
            work.accept(attempt);
            session.commit();
            return null;
          }
        });
  }

  @Test
  void retryMayWriteTheRowOnAnotherConnection() {
    SqlSessionFactory second = factory(new Configuration(), new IdempotentInterceptor());
    List<IntConsumer> ways =
        List.of(
            attempt -> rename(factory),
            attempt -> rename(second),
            attempt ->
                TWICE.inTransaction(
                    impatient(factory),
                    inner -> mapper(inner, Accounts.class).renameUnguarded(1, "flagged")),
            attempt -> {
              try {
                rename(factory);
              } catch (RuntimeException bestEffort) {
                // The attempt must not commit without this write.
              }
            });
    for (IntConsumer way : ways) {
      db.update("UPDATE account SET name = 'a'");

      onRetryOnly(way);

      assertThat(db.number("SELECT COUNT(*) FROM account WHERE name = 'flagged'")).isOne();
    }
  }

  @Test
  void retryMayLockTheRowOnAnotherConnection() {
    List<Long> read = new ArrayList<>();

    onRetryOnly(
        attempt -> {
          try (SqlSession other = impatient(factory).openSession()) {
            read.add(mapper(other, Locking.class).lock(1));
          }
        });
    onRetryOnly(
        attempt -> {
          try (SqlSession other = factory.openSession(TransactionIsolationLevel.SERIALIZABLE)) {
            read.add(mapper(other, Accounts.class).find(1).id);
          }
        });

    assertThat(read).containsExactly(1L, 1L);
  }

  @Test
  void otherConnectionCostsNoAttemptIfItOnlyReadsOrComesAfterTheWrite() {
    List<Integer> attempts = new ArrayList<>();

    TWICE.call(
        attempt -> {
          attempts.add(attempt);
          try (SqlSession session = factory.openSession()) {
            Account account = mapper(session, Accounts.class).find(1);
            call(Accounts.class, m -> m.find(1));
            if (attempt == 1) {
              rivalWrites(1);
            }
            mapper(session, Accounts.class).save(account);
            write(Accounts.class, m -> m.renameUnguarded(2, "after"));
            session.commit();
            return null;
          }
        });

    assertThat(attempts).containsExactly(1, 2);
    assertAccount(1, -1, 9);
  }

  @Test
  void workMayReadInOneSessionAndWriteInAnother() {
    impatient(factory);

    TWICE.call(
        attempt -> {
          try (SqlSession reader = factory.openSession()) {
            Account account = mapper(reader, Accounts.class).find(1);
            if (attempt == 1) {
              rivalWrites(1);
            }
            return write(Accounts.class, m -> m.save(account));
          }
        });

    assertAccount(1, -1, 9);
  }

  @Test
  void transactionThatOutlivesTheAttemptGetsNoEarlyLock() {
    assumeThat(setup.keepsSnapshot()).isFalse();
    try (SqlSession session = factory.openSession()) {
      TWICE.call(
          attempt -> {
            Account account = mapper(session, Accounts.class).find(1);
            if (attempt == 1) {
              rivalWrites(1);
              mapper(session, Accounts.class).save(account);
            }
            return null;
          });

      rename(factory);
    }

    assertThat(db.number("SELECT COUNT(*) FROM account WHERE name = 'flagged'")).isOne();
  }

  @Test
  void retryMayWaitForAnotherThreadThatWritesTheRow() {
    assumeThat(setup.vendor()).isNotEqualTo(Vendor.H2);

    onRetryOnly(
        attempt ->
            inBackground(() -> db.update("UPDATE account SET name = 'flagged' WHERE id = 1"))
                .orTimeout(30, TimeUnit.SECONDS)
                .join());

    assertThat(db.number("SELECT COUNT(*) FROM account WHERE name = 'flagged'")).isOne();
  }

  @Test
  void retryMayWriteOnAnotherConnectionAfterItsOwnWriteHasMissed() {
    // Elsewhere the miss itself locks the row.
    assumeThat(setup.vendor()).isEqualTo(Vendor.POSTGRESQL);

    TWICE.call(
        attempt -> {
          try (SqlSession session = factory.openSession()) {
            Accounts accounts = mapper(session, Accounts.class);
            Account account = accounts.find(1);
            if (attempt == 1) {
              rivalWrites(1);
              accounts.save(account);
            }
            stale(() -> accounts.spend(account, 1000));
            rename(factory);
            return null;
          }
        });

    assertThat(db.number("SELECT COUNT(*) FROM account WHERE name = 'flagged'")).isOne();
  }
}
