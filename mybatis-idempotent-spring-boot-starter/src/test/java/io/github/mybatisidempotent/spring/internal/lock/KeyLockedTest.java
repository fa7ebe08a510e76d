package io.github.mybatisidempotent.spring.internal.lock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.Vendor;
import io.github.mybatisidempotent.spring.KeyLockedException;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

class KeyLockedTest {
  private static LockApp app;
  private static LockApp.Service service;

  @BeforeAll
  static void start() {
    app = new LockApp(Vendor.H2);
    service = app.service;
  }

  @AfterAll
  static void stop() {
    app.close();
  }

  @BeforeEach
  void reset() {
    app.db.execute("UPDATE account SET points = 0, version = 0");
  }

  @AfterEach
  void nothingStaysInMemory() {
    assertThat(app.entriesInMemory()).isZero();
  }

  @Test
  void secondCallIsRefusedWithTheKeyOutsideTheMessage() {
    service.plain(
        4711,
        () ->
            assertThat(elsewhere(() -> service.brief(4711)))
                .isInstanceOfSatisfying(
                    KeyLockedException.class,
                    e -> {
                      assertThat(e.scope()).isEqualTo("account");
                      assertThat(e.key()).isEqualTo("4711");
                      assertThat(e.getMessage())
                          .contains("Service.brief", "50 ms")
                          .doesNotContain("4711");
                    }));
  }

  @Test
  void sameIdAsTextOrNumberIsOneLock() {
    service.plain("1", () -> assertThat(isLocked()).isTrue());
    service.plain(new BigDecimal("1.00"), () -> assertThat(isLocked()).isTrue());
  }

  @Test
  void otherKeysAndOtherMethodsAreFree() {
    service.pair(
        "a:b",
        "Aa",
        () -> {
          assertThat(elsewhere(() -> service.pair("a:b", "Aa", () -> {})))
              .isInstanceOf(KeyLockedException.class);
          assertThat(elsewhere(() -> service.pair("a", "b:Aa", () -> {}))).isNull();
          assertThat(elsewhere(() -> service.pair("a:b", "BB", () -> {})))
              .as("same hash code")
              .isNull();
          assertThat(elsewhere(() -> service.otherPair("a:b", "Aa"))).isNull();
        });
  }

  @Test
  void manyKeysNeverMeet() {
    AtomicInteger ran = new AtomicInteger();
    Race.run(
        16,
        thread ->
            IntStream.range(0, 1000)
                .forEach(i -> service.plain(thread * 1000 + i, ran::incrementAndGet)));
    assertThat(ran).hasValue(16_000);
  }

  @Test
  void unusableKeysAreRefusedBeforeTheMethodRuns() {
    for (Object key :
        Arrays.asList(
            null,
            "",
            " \t",
            new Object(),
            1.5,
            List.of(1),
            "x".repeat(4097),
            new BigDecimal("1e999999999"))) {
      assertThatThrownBy(() -> service.plain(key, app::addPoint))
          .isInstanceOf(InvalidGuardException.class)
          .hasMessageContaining("Service.plain: the key \"#id\" is ");
    }
    assertThat(app.accounts.points()).isZero();
  }

  @Test
  void joiningTextDoesNotHideANullOrAnIdentityHash() {
    service.joined(7);
    assertThatThrownBy(() -> service.joined(null)).hasMessageContaining("is null");
    assertThatThrownBy(() -> service.joined(new Object())).hasMessageContaining("no stable text");
  }

  @Test
  void futureBehindObjectIsRefused() {
    assertThat(service.echo("done")).isEqualTo("done");
    assertThatThrownBy(() -> service.echo(new CompletableFuture<>()))
        .isInstanceOf(InvalidGuardException.class);
  }

  @Test
  void mapperMethodCanBeLocked() {
    service.plain(
        1,
        () ->
            assertThat(elsewhere(() -> app.accounts.clear(1)))
                .isInstanceOf(KeyLockedException.class));
  }

  @Test
  void asyncMethodHoldsTheLockWhereItRuns() throws Exception {
    CompletableFuture<Boolean> locked = new CompletableFuture<>();
    service.inBackground(1, () -> locked.complete(isLocked()));
    assertThat(locked.get(60, TimeUnit.SECONDS)).isTrue();
    while (app.entriesInMemory() > 0) {
      service.waiting(1, () -> {});
    }
  }

  @Test
  void failureFreesTheLock() {
    assertThatThrownBy(
            () ->
                service.atOnce(
                    1,
                    () -> {
                      throw new ArithmeticException();
                    }))
        .isInstanceOf(ArithmeticException.class);
    assertThat(isLocked()).isFalse();
  }

  @Test
  void holderEntersAgainAndKeepsTheLock() {
    service.plain(
        1,
        () -> {
          service.atOnce(1, () -> service.plain(1, app::addPoint));
          service.apart(1, app::addPoint);
          assertThat(isLocked()).isTrue();
        });
    assertThat(app.accounts.points()).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void lockLastsUntilTheEnclosingTransactionEnds(boolean rollBack) {
    app.transaction.executeWithoutResult(
        status -> {
          service.atOnce(1, app::addPoint);
          int callbacks = TransactionSynchronizationManager.getSynchronizations().size();
          service.plain(1, app::addPoint);
          assertThat(TransactionSynchronizationManager.getSynchronizations()).hasSize(callbacks);
          assertThat(isLocked()).isTrue();
          if (rollBack) {
            status.setRollbackOnly();
          }
        });
    assertThat(isLocked()).isFalse();
    assertThat(app.accounts.points()).isEqualTo(rollBack ? 0 : 2);
  }

  @Test
  void newTransactionsMayFollowEachOtherInsideAnEnclosingOne() {
    app.transaction.executeWithoutResult(
        status -> {
          service.apart(1, app::addPoint);
          service.apart(1, app::addPoint);
          assertThat(isLocked()).isTrue();
        });
    assertThat(app.accounts.points()).isEqualTo(2);
  }

  @Test
  void newTransactionCannotEnterPastUncommittedWork() {
    app.transaction.executeWithoutResult(
        status -> {
          service.atOnce(1, app::addPoint);
          assertThatThrownBy(() -> service.apart(1, app::addPoint))
              .isInstanceOf(InvalidGuardException.class)
              .hasMessageContaining("suspended");
          service.atOnce(1, app::addPoint);
        });
    assertThat(app.accounts.points()).isEqualTo(2);
  }

  @Test
  void callbacksAfterTheCommitMayEnter() {
    service.atOnce(
        1,
        () ->
            TransactionSynchronizationManager.registerSynchronization(
                new TransactionSynchronization() {
                  @Override
                  public void afterCommit() {
                    service.apart(1, app::addPoint);
                    service.plain(2, () -> {});
                  }

                  @Override
                  public void afterCompletion(int status) {
                    service.apart(1, app::addPoint);
                    service.plain(3, () -> {});
                  }
                }));
    assertThat(app.accounts.points()).isEqualTo(2);
  }

  @Test
  void readFromBeforeTheLockIsNotServedFromTheSessionCache() {
    app.transaction.executeWithoutResult(
        status -> {
          assertThat(app.accounts.points()).isZero();
          assertThat(elsewhere(() -> service.atOnce(1, app::addPoint))).isNull();
          service.atOnce(1, app::addPoint);
        });
    assertThat(app.accounts.points()).isEqualTo(2);
  }

  @Test
  void retriesRunInsideTheLock() {
    AtomicInteger version = new AtomicInteger(2);
    service.retried(
        1,
        () -> {
          assertThat(isLocked()).isTrue();
          app.accounts.raise(version.getAndDecrement());
        });
    assertThat(version).hasValue(-1);
    assertThat(app.accounts.points()).isEqualTo(1);
  }

  @Test
  void interruptEndsTheWaitAndStaysMarked() {
    service.plain(
        1,
        () ->
            Race.run(
                1,
                thread -> {
                  CompletableFuture.delayedExecutor(50, MILLISECONDS)
                      .execute(Thread.currentThread()::interrupt);
                  Throwable thrown = catchThrowable(() -> service.waiting(1, app::addPoint));
                  assertThat(Thread.interrupted()).isTrue();
                  assertThat(thrown)
                      .isInstanceOf(KeyLockedException.class)
                      .hasCauseInstanceOf(InterruptedException.class);
                }));
    assertThat(app.accounts.points()).isZero();
  }

  private static boolean isLocked() {
    return elsewhere(() -> service.plain(1, () -> {})) instanceof KeyLockedException;
  }

  private static Throwable elsewhere(Runnable call) {
    AtomicReference<Throwable> thrown = new AtomicReference<>();
    Race.run(1, thread -> thrown.set(catchThrowable(call::run)));
    return thrown.get();
  }
}
