package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.fixtures.Race;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.TransactionIsolationLevel;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("long-race")
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#isolations")
class DedupRaceTest extends Contract {
  private static final StaleRetry RETRY =
      StaleRetry.defaults().maxAttempts(1_000).backoff(Duration.ofMillis(2), Duration.ofMillis(50));

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void concurrentDuplicateWaitsForTheFirstCallersOutcome(boolean commits) throws Exception {
    try (SqlSession first = factory.openSession()) {
      mapper(first, Orders.class).create(new Order("a", 1));
      CompletableFuture<Integer> second =
          inBackground(() -> write(Orders.class, m -> m.createOrSkip(new Order("a", 2))));
      thrown(TimeoutException.class, () -> second.get(100, TimeUnit.MILLISECONDS));
      if (commits) {
        first.commit();
      } else {
        first.rollback();
      }
      Race.run(1, thread -> assertThat(second.get()).isEqualTo(commits ? 0 : 1));
    }
    assertThat(db.number("SELECT amount FROM orders")).isEqualTo(commits ? 1 : 2);
  }

  @Test
  void waitersBehindARollbackSortThemselvesOut() throws InterruptedException {
    try (SqlSession first = factory.openSession()) {
      mapper(first, Orders.class).create(new Order("a", 1));
      List<CompletableFuture<Integer>> waiters =
          IntStream.range(0, 4)
              .mapToObj(
                  i ->
                      inBackground(
                          () -> write(Orders.class, m -> m.createOrSkip(new Order("a", 2)))))
              .toList();
      Thread.sleep(100);
      first.rollback();
      assertThat(waiters).map(CompletableFuture::join).containsExactlyInAnyOrder(1, 0, 0, 0);
    }
  }

  @Test
  void expiredKeyHasOneNewOwner() {
    for (int round = 1; round <= 5; round++) {
      Race.run(8, thread -> write(Orders.class, m -> m.createOnceAMinute(new Order("a", 1))));
      assertOrdersAndKeys(round, 1);
      age(Duration.ofMinutes(1));
    }
  }

  @Test
  void thirtyTwoThreadsSendingTheSameKeysLeaveOneRowEach() {
    assumeTrue(
        setup.option().isEmpty() && setup.isolation() == TransactionIsolationLevel.REPEATABLE_READ);
    AtomicInteger applied = new AtomicInteger();
    Race.run(
        32,
        thread -> {
          for (int i = 0; i < 200; i++) {
            Order order = new Order("k" + i, 1);
            applied.addAndGet(write(Orders.class, m -> m.createOrSkip(order)));
            Race.progress();
          }
        });
    assertThat(applied).hasValue(200);
    assertOrdersAndKeys(200, 200);
  }

  @Test
  void rollbacksAndAPurgeLeaveOneRowForEveryKeyThatSucceeded() {
    int keys = 30;
    try (SqlSession session = factory.openSession()) {
      // Half of these are keys that the writers want, so takeovers race with the purge.
      DedupKeys.of(session)
          .claimAll(
              IntStream.range(0, 300)
                  .mapToObj(i -> DedupKey.of("create-order", "k" + 2 * i).ttl(Duration.ofNanos(1)))
                  .toList());
      session.commit();
    }
    Set<String> succeeded = ConcurrentHashMap.newKeySet();
    CountDownLatch writing = new CountDownLatch(32);
    Race.run(
        34,
        thread -> {
          if (thread >= 32) {
            do {
              try (SqlSession session = factory.openSession(true)) {
                DedupKeys.of(session).purge();
              }
            } while (!writing.await(10, TimeUnit.MILLISECONDS));
            return;
          }
          try {
            Random random = new Random(thread);
            for (int i = 0; i < keys; i++) {
              send("k" + i, random.nextInt(4) != 0, succeeded);
              Race.progress();
            }
          } finally {
            writing.countDown();
          }
        });
    assertThat(db.rows("SELECT request_id FROM orders"))
        .map(row -> row.get(0))
        .containsExactlyInAnyOrderElementsOf(succeeded)
        .hasSize(keys);
    try (SqlSession session = factory.openSession(true)) {
      DedupKeys.of(session).purge();
    }
    assertOrdersAndKeys(keys, keys);
  }

  private void send(String key, boolean commit, Set<String> succeeded) {
    RETRY.call(
        attempt -> {
          try (SqlSession session = factory.openSession()) {
            int rows = mapper(session, Orders.class).createOnceAMinute(new Order(key, 1));
            if (commit) {
              session.commit();
            }
            return (commit || rows == 0) && succeeded.add(key);
          }
        });
  }
}
