package io.github.mybatisidempotent.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.github.mybatisidempotent.StaleRetry;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.RedisServer;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import io.github.mybatisidempotent.spring.KeyLockedException;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.transaction.TransactionDefinition;

/** A caller's snapshot, and a rival that shares only the database and Redis with it. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class SnapshotContract {
  private static final String HISTORY = "mybatis-idempotent:history:account";

  private RedisServer redis;
  private TestDatabase db;
  private App app;
  private App rival;

  private final Vendor vendor;

  SnapshotContract(Vendor vendor) {
    this.vendor = vendor;
  }

  @BeforeAll
  void start() {
    redis = RedisServer.start();
    db = App.database(vendor);
    db.execute("INSERT INTO account VALUES (2, 0)");
    app = new App(db.dataSource(), redis.url());
    rival = new App(db.dataSource(), redis.url());
    app.transaction.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ);
  }

  @AfterAll
  void stop() throws Exception {
    for (AutoCloseable each : Arrays.asList(app, rival, db, redis)) {
      if (each != null) {
        each.close();
      }
    }
  }

  @BeforeEach
  void reset() {
    db.execute("UPDATE account SET points = 100");
    App.command(redis, "FLUSHALL");
  }

  @Test
  void transferPastARivalRollsBackAndPassesTheNextTime() {
    assertTooOld(() -> rival.shop.addPoints(2, 5));
    assertPoints(100, 105);

    transfer(() -> {});
    assertPoints(90, 115);
  }

  @Test
  void transfersWithNoRivalForTheirKeysWork() {
    for (int i = 0; i < 20; i++) {
      transfer(() -> rival.guarded.locked(3, () -> {}));
    }
    assertPoints(-100, 300);
  }

  @Test
  void workOfAHolderThatDiedCountsOnce() {
    // The member of key 2, with the mark that a holder sets when its work begins.
    assertTooOld(
        () ->
            App.command(
                redis, "ZADD " + HISTORY + " 4503599627370497 c81e728d9d4c2f636f067f89cc14862c"));
    assertPoints(100, 100);

    await().ignoreException(KeyLockedException.class).untilAsserted(() -> transfer(() -> {}));
    assertPoints(90, 110);
  }

  @Test
  void fullHistoryKeepsItsSizeAndStillStopsAnOlderTransaction() {
    String fill =
        "local t = redis.call('time') for i = 1, 100000 do redis.call('zadd', KEYS[1], t[1] * 1000000 + t[2], i) end";
    assertTooOld(
        () -> {
          rival.shop.addPoints(2, 5);
          App.command(redis, "EVAL \"" + fill + "\" 1 " + HISTORY);
          rival.guarded.locked(3, () -> {});
          assertThat(App.command(redis, "ZRANK " + HISTORY + " c81e728d9d4c2f636f067f89cc14862c"))
              .isEqualTo("$-1");
        });
    assertPoints(100, 105);
    assertThat(App.command(redis, "ZCARD " + HISTORY)).isEqualTo(":100000");
  }

  @Test
  void racingTransfersAndRivalsLoseNothing() {
    StaleRetry retry = StaleRetry.defaults().maxAttempts(1000);
    Race.run(
        6,
        thread -> {
          for (int i = 0; i < 5; i++) {
            if (thread % 2 == 0) {
              rival.shop.addPoints(2, 1);
            } else {
              retry.call(
                  attempt ->
                      app.transaction.execute(
                          status -> {
                            app.shop.addPoints(1, -10);
                            app.shop.addPoints(2, 10);
                            return null;
                          }));
            }
            Race.progress();
          }
        });
    assertPoints(100 - 150, 100 + 150 + 15);
  }

  private void transfer(Runnable between) {
    app.transaction.executeWithoutResult(
        status -> {
          app.shop.addPoints(1, -10);
          Race.run(1, thread -> between.run());
          app.shop.addPoints(2, 10);
        });
  }

  private void assertTooOld(Runnable between) {
    assertThatThrownBy(() -> transfer(between))
        .isInstanceOf(KeyLockedException.class)
        .hasMessageContaining("snapshot");
  }

  private void assertPoints(int first, int second) {
    assertThat(db.rows("SELECT points FROM account ORDER BY id"))
        .containsExactly(List.of(first), List.of(second));
  }
}
