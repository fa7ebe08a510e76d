package io.github.mybatisidempotent.redis;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.fixtures.RedisServer;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.data.redis.RedisConnectionDetails;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class ConnectionDetailsTest {
  @Test
  void serverThatOnlyConnectionDetailsKnowStopsStartUp() {
    ApplicationContextRunner withDetails =
        new ConnectionTest()
            .runner.withBean(RedisConnectionDetails.class, () -> new RedisConnectionDetails() {});
    withDetails.run(
        context ->
            assertThat(context)
                .getFailure()
                .hasMessageContainingAll("RedisConnectionDetails", "spring.data.redis.url"));
    try (RedisServer redis = RedisServer.start()) {
      ConnectionTest.assertWorks(
          withDetails.withPropertyValues("spring.data.redis.url=" + redis.url()));
    }
  }
}
