package io.github.mybatisidempotent.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.RedisServer;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import io.github.mybatisidempotent.spring.InvalidTokenException;
import io.github.mybatisidempotent.spring.KeyLockLostException;
import io.github.mybatisidempotent.spring.KeyLocked;
import io.github.mybatisidempotent.spring.OneTimeTokens;
import io.github.mybatisidempotent.spring.RequiresToken;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;

class LocksAndTokensTest {
  static class Checkout {
    @KeyLocked(scope = "account", key = "#id", waitMillis = 60_000)
    @RequiresToken(scope = "form", token = "#token")
    @Transactional
    public void submit(long id, String token, Runnable body) {
      body.run();
    }
  }

  @Test
  void lockAndTokenFollowTheTransaction() {
    try (RedisServer redis = RedisServer.start();
        TestDatabase db = Apps.database(Vendor.H2);
        ConfigurableApplicationContext context =
            Apps.app(db, Checkout.class).properties("spring.data.redis.url=" + redis.url()).run()) {
      Checkout checkout = context.getBean(Checkout.class);
      JdbcTemplate jdbc = context.getBean(JdbcTemplate.class);
      OneTimeTokens tokens = context.getBean(OneTimeTokens.class);
      Runnable addPoint =
          () ->
              jdbc.update(
                  "UPDATE account SET points = ? WHERE id = 1",
                  jdbc.queryForObject(
                      "SELECT points + 1 FROM account WHERE id = 1", Integer.class));
      String token = tokens.issue("form", Duration.ofMinutes(5));

      assertThatThrownBy(
              () ->
                  checkout.submit(
                      1,
                      token,
                      () -> {
                        addPoint.run();
                        throw new ArithmeticException();
                      }))
          .isInstanceOf(ArithmeticException.class);
      checkout.submit(1, token, addPoint);
      assertThatThrownBy(() -> checkout.submit(1, token, addPoint))
          .isInstanceOf(InvalidTokenException.class);
      Race.run(
          16, thread -> checkout.submit(1, tokens.issue("form", Duration.ofMinutes(5)), addPoint));
      String last = tokens.issue("form", Duration.ofMinutes(5));
      assertThatThrownBy(
              () ->
                  checkout.submit(
                      1,
                      last,
                      () -> {
                        addPoint.run();
                        redis.restart();
                      }))
          .isInstanceOf(KeyLockLostException.class);

      assertThat(db.number("SELECT points FROM account WHERE id = 1")).isEqualTo(17);
    }
  }
}
