package io.github.mybatisidempotent.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.RowCountException;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.fixtures.Race;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.event.TransactionalEventListener;

/** What holds besides when the transaction manager is a bean: events, retries and counters. */
abstract class ServiceContract extends TransactionContract {
  static class Listener {
    @TransactionalEventListener
    void afterCommit(Runnable event) {
      event.run();
    }
  }

  private final AtomicInteger attempts = new AtomicInteger();

  @Override
  SpringApplicationBuilder customize(SpringApplicationBuilder app) {
    return app.sources(Listener.class, FileImports.class);
  }

  @BeforeEach
  void resetAttempts() {
    attempts.set(0);
  }

  @Test
  void writesInATransactionalEventListenerAreKeptAndChecked() {
    Account account = accounts.find(1).add(4);
    List<Throwable> resent = new ArrayList<>();
    Runnable event =
        () -> {
          accounts.save(account);
          orders.create("a");
          resent.add(catchThrowable(() -> orders.create("a")));
        };

    inTransaction(() -> context.publishEvent(event));

    assertThat(List.of(account.version, points(1), rows("orders"))).containsExactly(1L, 4L, 1L);
    assertThat(resent).singleElement().isInstanceOf(DuplicateRequestException.class);
  }

  @Test
  void checkedExceptionFreesTheKeyForTheRedelivery(@TempDir Path folder) throws IOException {
    FileImports imports = context.getBean(FileImports.class);
    Path file = folder.resolve("monday.csv");
    assertThatThrownBy(() -> imports.importFile("monday", file)).isInstanceOf(IOException.class);

    Files.write(file, List.of("a", "b"));
    imports.importFile("monday", file);
    imports.importFile("monday", file);

    assertThat(rows("orders")).isEqualTo(2);
  }

  @Test
  void racingRetriesLoseNoUpdate() {
    Race.run(
        4,
        thread -> {
          for (int i = 0; i < 10; i++) {
            service().addPoints(1, 1);
            Race.progress();
          }
        });

    assertThat(points(1)).isEqualTo(40);
  }

  @Test
  void eachAttemptHasItsOwnTransaction() throws Exception {
    service().retried(this::loseOnce);

    assertOnlyTheSecondAttemptRemains();
  }

  @Test
  void methodWithoutTransactionalLeavesNothingOfAFailedAttempt() throws Exception {
    service().retriedWithoutTransactional(this::loseOnce);

    assertOnlyTheSecondAttemptRemains();
  }

  @Test
  void requiresNewIsRetriedInsideACallersTransaction() {
    inTransaction(
        () -> assertThat(catchThrowable(() -> service().retriedApart(this::loseOnce))).isNull());

    assertOnlyTheSecondAttemptRemains();
  }

  @Test
  void conflictAtCommitIsRetried() throws Exception {
    service()
        .retried(
            () -> {
              Account account = batchAccounts.find(1).add(1);
              if (attempts.incrementAndGet() == 1) {
                rivalWrites(1);
              }
              batchAccounts.save(account);
            });

    assertThat(points(1)).isEqualTo(101);
  }

  @Test
  void deadlockIsRetried() {
    CountDownLatch bothHoldOne = new CountDownLatch(2);

    Race.run(
        2,
        thread ->
            service()
                .retried(
                    () -> {
                      attempts.incrementAndGet();
                      accounts.save(accounts.find(1 + thread).add(1));
                      bothHoldOne.countDown();
                      bothHoldOne.await();
                      accounts.save(accounts.find(2 - thread).add(1));
                    }));

    assertThat(List.of(points(1), points(2))).containsOnly(2L);
    assertThat(attempts).hasValueGreaterThan(2);
  }

  @Test
  void attemptsAreBounded() {
    assertStaleAfter(
        3,
        () ->
            service()
                .retried(
                    () -> {
                      // No rival could write the row now, since the attempt may have locked it.
                      Account neverCurrent = accounts.find(1);
                      neverCurrent.version += 1 + attempts.get();
                      countAndSave(neverCurrent);
                    }));
  }

  @Test
  void versionThatTheClientSuppliedIsTriedOnlyTwice() {
    Account stale = stale(1);

    assertStaleAfter(2, () -> service().retried(() -> countAndSave(stale)));
  }

  @Test
  void missingRowIsNotRetried() {
    assertStaleAfter(1, () -> service().retried(() -> countAndSave(new Account())));
  }

  @Test
  void callersTransactionIsNotRetried() {
    Account stale = stale(1);

    rolledBack(
        Propagation.REQUIRED,
        () -> assertStaleAfter(1, () -> service().retried(() -> countAndSave(stale))));
  }

  @Test
  void attemptThatCommittedIsNotRepeated() {
    Account stale = stale(1);

    assertStaleAfter(1, () -> service().retriedWithoutRollback(() -> countAndSave(stale)));
    attempts.set(0);
    assertStaleAfter(1, () -> service().retried(() -> afterCommit(() -> countAndSave(stale))));
  }

  @Test
  void wrongCountIsCountedAndNotRetried() {
    String spend = AccountMapper.class.getName() + ".spend";
    double before = count("misses", spend);

    for (AccountMapper mapper : List.of(accounts, batchAccounts)) {
      assertThatThrownBy(() -> service().retried(() -> mapper.spend(1)))
          .isInstanceOf(RowCountException.class);
    }

    assertThat(count("misses", spend)).isEqualTo(before + 2);
  }

  @Test
  void countersAreTaggedByStatement() throws Exception {
    String save = AccountMapper.class.getName() + ".save";
    String create = OrderMapper.class.getName() + ".create";
    String method = AccountService.class.getName() + ".retried";
    Supplier<double[]> counts =
        () ->
            new double[] {
              count("writes", save),
              count("conflicts", save),
              count("retries", method),
              count("duplicates", create)
            };
    double[] before = counts.get();

    service().retried(this::loseOnce);
    orders.create("a");
    assertThatThrownBy(() -> orders.create("a")).isInstanceOf(DuplicateRequestException.class);

    assertThat(counts.get())
        .containsExactly(Arrays.stream(before).map(count -> count + 1).toArray());
  }

  private double count(String name, String statement) {
    return context
        .getBean(MeterRegistry.class)
        .counter("mybatis.idempotent." + name, "statement", statement)
        .count();
  }

  private void loseOnce() {
    orders.createUnguarded("attempt " + attempts.incrementAndGet());
    Account account = accounts.find(1).add(1);
    if (attempts.get() == 1) {
      rivalWrites(1);
    }
    accounts.save(account);
  }

  private void assertOnlyTheSecondAttemptRemains() {
    assertThat(points(1)).isEqualTo(101);
    assertThat(db.rows("SELECT request_id FROM orders")).containsExactly(List.of("attempt 2"));
  }

  private void countAndSave(Account account) {
    attempts.incrementAndGet();
    accounts.save(account);
  }

  private void assertStaleAfter(int expectedAttempts, AccountService.Work call) {
    assertThatThrownBy(call::run)
        .isInstanceOf(StaleVersionException.class)
        .satisfies(
            last ->
                assertThat(last.getSuppressed())
                    .as("the earlier failures")
                    .hasSize(expectedAttempts - 1));
    assertThat(attempts).hasValue(expectedAttempts);
  }

  private AccountService service() {
    return context.getBean(AccountService.class);
  }
}
