package io.github.mybatisidempotent.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.spring.InvalidTokenException;
import io.github.mybatisidempotent.spring.KeyLockLostException;
import io.github.mybatisidempotent.spring.LockAutoConfiguration;
import io.github.mybatisidempotent.spring.RedisUnavailableException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.redisson.api.RedissonClient;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class OutageTest extends OnRedis {
  @Override
  String[] settings() {
    return new String[] {"mybatis-idempotent.redis.timeout=400ms"};
  }

  @BeforeEach
  void awaitConnection() {
    await()
        .ignoreExceptionsInstanceOf(RedisUnavailableException.class)
        .untilAsserted(() -> guarded.locked(0, NOTHING));
  }

  @Test
  void stoppedServerFailsClosedUntilItIsBack() {
    String token = app.token();
    redis.stop();
    try {
      assertUnavailable(() -> guarded.locked(1, app::addPoint));
      assertUnavailable(() -> guarded.waiting(1));
      assertUnavailable(() -> guarded.submit(token, app::addPoint));
      assertUnavailable(app::token);
    } finally {
      redis.restart();
    }
    assertThat(points()).isZero();
    await()
        .ignoreExceptions()
        .untilAsserted(() -> guarded.submitWithEverything(app.token(), NOTHING));
    assertThatThrownBy(() -> guarded.submit(token, app::addPoint))
        .isInstanceOf(InvalidTokenException.class);
  }

  @Test
  void applicationStartsWhileRedisIsDown() {
    redis.stop();
    try (App late = new App(db.dataSource(), redis.url(), settings())) {
      assertUnavailable(() -> late.guarded.locked(1, late::addPoint));
      redis.restart();
      await().ignoreExceptions().untilAsserted(() -> late.guarded.locked(1, NOTHING));
    }
    assertThat(points()).isZero();
  }

  @Test
  void holderDoesNotCommitAfterARestart() {
    assertThatThrownBy(
            () ->
                guarded.lockedInTransaction(
                    1,
                    () -> {
                      app.addPoint();
                      redis.restart();
                    }))
        .isInstanceOf(KeyLockLostException.class);
    assertThat(points()).isZero();
  }

  @Test
  void holderDoesNotCommitWhileRedisIsDown() {
    Throwable thrown =
        catchThrowable(
            () ->
                guarded.lockedInTransaction(
                    1,
                    () -> {
                      app.addPoint();
                      redis.stop();
                    }));
    redis.restart();
    assertThat(thrown)
        .isInstanceOf(KeyLockLostException.class)
        .hasCauseInstanceOf(RedisUnavailableException.class);
    assertThat(points()).isZero();
  }

  @Test
  void waiterLearnsThatRedisHasStopped() {
    App.command(redis, "HSET " + LOCK + " other 1");
    CompletableFuture<Void> stopped =
        CompletableFuture.runAsync(
            redis::stop, CompletableFuture.delayedExecutor(200, MILLISECONDS));
    try {
      assertUnavailable(() -> guarded.waiting(1));
    } finally {
      stopped.join();
      redis.restart();
    }
  }

  @Test
  void answersThatComeTooLateAreUndone() {
    guarded.submit(app.token(), NOTHING); // Loads the script.
    String token = app.token();
    // An application's client, whose own patience outlasts the pause.
    new ApplicationContextRunner()
        .withConfiguration(
            AutoConfigurations.of(LockAutoConfiguration.class, RedisStoreAutoConfiguration.class))
        .withPropertyValues(settings())
        .withBean(RedissonClient.class, () -> App.client(redis))
        .withBean(Guarded.class)
        .run(
            context -> {
              Guarded patient = context.getBean(Guarded.class);
              App.command(redis, "CLIENT PAUSE 60000 WRITE");
              try {
                assertUnavailable(() -> patient.locked(1, app::addPoint));
                assertUnavailable(() -> patient.submit(token, app::addPoint));
              } finally {
                App.command(redis, "CLIENT UNPAUSE");
              }
              await().ignoreExceptions().untilAsserted(() -> guarded.locked(1, NOTHING));
              await().ignoreExceptions().untilAsserted(() -> guarded.submit(token, app::addPoint));
            });
    assertThat(points()).isEqualTo(1);
  }

  /** The limit is far below the wait of 60 s that a method may ask for. */
  private static void assertUnavailable(Runnable call) {
    Race.run(
        1,
        Duration.ofSeconds(15),
        thread -> assertThatThrownBy(call::run).isInstanceOf(RedisUnavailableException.class));
  }
}
