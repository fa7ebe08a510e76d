package io.github.mybatisidempotent.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import io.github.mybatisidempotent.fixtures.DocSnippets;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.spring.KeyLockLostException;
import io.github.mybatisidempotent.spring.KeyLockedException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.redisson.api.RScoredSortedSet;

class RedisLockTest extends OnRedis {
  private static final long OTHER = 99;

  @Test
  void storedFormatIsPinned() {
    guarded.pair(
        "a:b",
        7,
        () -> {
          String name =
              "mybatis-idempotent:lock:io.github.mybatisidempotent.redis.Guarded.pair:a%3ab:7";
          assertThat(client.getKeys().getKeysStream())
              .filteredOn(key -> !key.contains(":history:"))
              .containsExactly(name);
          assertThat(client.<String, String>getMap(name).readAllMap())
              .hasSize(1)
              .containsValue("1")
              .allSatisfy((owner, count) -> assertThat(owner).matches("[0-9a-f-]{36}:-\\d+"));
          assertThat(client.getLock(name).remainTimeToLive()).isBetween(1L, 30_000L);
        });
  }

  @Test
  void historyFormatIsPinned() {
    guarded.locked(1, NOTHING);

    RScoredSortedSet<String> history =
        client.getScoredSortedSet("mybatis-idempotent:history:account");
    String md5 = "c4ca4238a0b923820dcc509a6f75849b";
    assertThat(history.readAll())
        .hasSize(2)
        .contains(md5)
        .allMatch(member -> member.matches(md5 + "(:[0-9a-f]+)?"));
    assertThat(history.getScore(md5) / 1000)
        .isCloseTo((double) System.currentTimeMillis(), within(600_000.0));
    assertThat(history.remainTimeToLive()).isBetween(1L, Duration.ofDays(1).toMillis());
  }

  @Test
  void lockOfAnotherClientIsRespected() {
    takeAsOther();
    assertThatThrownBy(() -> guarded.locked(1, app::addPoint))
        .isInstanceOf(KeyLockedException.class);
    assertThatThrownBy(() -> guarded.brief(1)).isInstanceOf(KeyLockedException.class);
    guarded.locked(2, app::addPoint);
    assertThat(points()).isEqualTo(1);
    assertThat(client.getLock(LOCK).isHeldByThread(OTHER)).isTrue();
  }

  @Test
  void lockStaysInRedisUntilTheEnclosingTransactionEnds() {
    app.transaction.executeWithoutResult(
        status -> {
          guarded.lockedInTransaction(1, app::addPoint);
          guarded.locked(1, app::addPoint);
          assertThat(client.getLock(LOCK).isLocked()).isTrue();
        });
    assertThat(client.getLock(LOCK).isLocked()).isFalse();
  }

  @Test
  void lostLockStopsTheCommitAndLeavesTheNewOwnerAlone() {
    assertLost(
        true,
        () ->
            guarded.lockedInTransaction(
                1,
                () -> {
                  app.addPoint();
                  lose();
                  takeAsOther();
                }));
    assertThat(client.getLock(LOCK).isHeldByThread(OTHER)).isTrue();
  }

  @Test
  void lostLockStopsTheCommitOfTheCaller() {
    assertLost(
        true,
        () ->
            app.transaction.executeWithoutResult(
                status -> {
                  guarded.locked(1, app::addPoint);
                  lose();
                  guarded.locked(1, app::addPoint);
                }));
  }

  @Test
  void lostLockStopsATransactionThatBeginsInsideTheMethod() {
    assertLost(
        true,
        () ->
            guarded.locked(
                1,
                () ->
                    app.transaction.executeWithoutResult(
                        status -> {
                          app.addPoint();
                          lose();
                        })));
  }

  @Test
  void lostLockStopsACommitThatHasAlreadyBegun() {
    assertLost(
        true,
        () ->
            whileCommitting(
                () ->
                    guarded.locked(
                        1,
                        () -> {
                          app.addPoint();
                          lose();
                        })));
  }

  @Test
  void lostLockIsReportedWithoutATransaction() {
    assertLost(
        false,
        () ->
            guarded.locked(
                1,
                () -> {
                  app.addPoint();
                  lose();
                }));
  }

  @Test
  void interruptedHolderStillReleases() {
    guarded.locked(1, () -> Thread.currentThread().interrupt());
    assertThat(Thread.interrupted()).isTrue();
    assertThat(client.getLock(LOCK).isLocked()).isFalse();
  }

  @Test
  void interruptedWaiterKeepsNoLock() {
    takeAsOther();
    Race.run(
        1,
        thread -> {
          CompletableFuture.delayedExecutor(200, MILLISECONDS)
              .execute(Thread.currentThread()::interrupt);
          Throwable thrown = catchThrowable(() -> guarded.waiting(1));
          assertThat(Thread.interrupted()).isTrue();
          assertThat(thrown)
              .isInstanceOf(KeyLockedException.class)
              .hasCauseInstanceOf(InterruptedException.class);
        });
    client.getLock(LOCK).forceUnlock(); // Wakes the wait that was given up.
    await().during(Duration.ofMillis(300)).until(() -> !client.getLock(LOCK).isLocked());
  }

  @Test
  void documentedCodeIsTheTestedCode() {
    DocSnippets.of("docs/guide/locks-and-tokens.md")
        .assertAppearIn("java", "mybatis-idempotent-redis/src/test/java");
  }

  private void takeAsOther() {
    client.getLock(LOCK).lockAsync(60, TimeUnit.SECONDS, OTHER).toCompletableFuture().join();
  }

  private void lose() {
    assertThat(client.getKeys().delete(LOCK)).isEqualTo(1);
  }

  private void assertLost(boolean rolledBack, Runnable call) {
    assertThatThrownBy(call::run)
        .isInstanceOfSatisfying(
            KeyLockLostException.class, e -> assertThat(e.rolledBack()).isEqualTo(rolledBack));
    assertThat(points()).isEqualTo(rolledBack ? 0 : 1);
  }
}
