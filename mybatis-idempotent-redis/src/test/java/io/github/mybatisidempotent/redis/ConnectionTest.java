package io.github.mybatisidempotent.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.github.mybatisidempotent.fixtures.RedisServer;
import io.github.mybatisidempotent.spring.InvalidTokenException;
import io.github.mybatisidempotent.spring.KeyLocked;
import io.github.mybatisidempotent.spring.LockAutoConfiguration;
import io.github.mybatisidempotent.spring.OneTimeTokens;
import io.github.mybatisidempotent.spring.RedisUnavailableException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** Which client is used, and how settings reach it. */
class ConnectionTest {
  final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(
              AutoConfigurations.of(LockAutoConfiguration.class, RedisStoreAutoConfiguration.class))
          .withBean(Guarded.class);

  @Test
  void hostPasswordDatabaseAndPrefixAreUsed() {
    try (RedisServer redis = RedisServer.start("--requirepass", "p@ss")) {
      assertWorks(
          runner.withPropertyValues(
              "spring.data.redis.host=127.0.0.1",
              "spring.data.redis.port=" + redis.port(),
              "spring.data.redis.password=p@ss",
              "spring.data.redis.username=",
              "spring.data.redis.client-name=shop"));
      assertWorks(
          runner.withPropertyValues(
              "spring.data.redis.url=redis://default:p%40ss@127.0.0.1:" + redis.port()));
      runner
          .withPropertyValues("spring.data.redis.url=redis://:wrong@127.0.0.1:" + redis.port())
          .run(
              context ->
                  assertThatThrownBy(() -> context.getBean(Guarded.class).brief(1))
                      .isInstanceOf(RedisUnavailableException.class));
    }
    try (RedisServer redis = RedisServer.start()) {
      runner
          .withPropertyValues(
              "spring.data.redis.url=" + redis.url() + "/3",
              "mybatis-idempotent.redis.key-prefix=shop")
          .run(
              context ->
                  context
                      .getBean(Guarded.class)
                      .locked(
                          1,
                          () ->
                              assertThat(
                                      App.command(
                                          redis,
                                          "EVAL \"redis.call('select', 3) return redis.call('exists', 'shop:lock:account:1')\" 0"))
                                  .isEqualTo(":1")));
    }
  }

  @Test
  void clusterIsUsed() {
    try (RedisServer redis =
        RedisServer.start("--cluster-enabled", "yes", "--cluster-announce-ip", "127.0.0.1")) {
      App.command(redis, "CLUSTER ADDSLOTSRANGE 0 16383");
      await().until(() -> App.command(redis, "EXISTS x").equals(":0"));
      assertWorks(
          runner.withPropertyValues("spring.data.redis.cluster.nodes=127.0.0.1:" + redis.port()));
    }
  }

  @Test
  void applicationsClientComesFirstAndStaysItsOwn() {
    try (RedisServer redis = RedisServer.start();
        RedisServer unused = RedisServer.start()) {
      RedissonClient client = App.client(redis);
      ApplicationContextRunner own =
          runner
              .withPropertyValues("spring.data.redis.url=" + unused.url())
              .withBean(
                  RedissonClient.class,
                  () -> client,
                  definition -> definition.setDestroyMethodName(""));
      try {
        assertWorks(own);
        assertThat(client.getKeys().count()).isPositive();
        assertThat(App.command(unused, "DBSIZE")).isEqualTo(":0");
        own.withPropertyValues("mybatis-idempotent.redis.lock-lease=5s")
            .run(
                context ->
                    assertThat(context).getFailure().hasMessageContaining("lockWatchdogTimeout"));
      } finally {
        client.shutdown();
      }
    }
  }

  @Test
  void clientThatMapsNamesKeepsItsLock() throws Exception {
    try (RedisServer redis = RedisServer.start()) {
      Config config = new Config().setNettyThreads(1).setThreads(1);
      Object servers = config.useSingleServer().setAddress(redis.url());
      // Redisson 4 has moved the setter, and the mapper's interface.
      for (Object owner : List.of(config, servers)) {
        for (Method setter : owner.getClass().getMethods()) {
          if (setter.getName().equals("setNameMapper")) {
            setter.invoke(
                owner,
                Proxy.newProxyInstance(
                    getClass().getClassLoader(),
                    setter.getParameterTypes(),
                    (proxy, method, names) ->
                        method.getName().equals("map")
                            ? "t:" + names[0]
                            : ((String) names[0]).replaceFirst("^t:", "")));
          }
        }
      }
      runner
          .withBean(
              RedissonClient.class,
              () -> Redisson.create(config),
              definition -> definition.setDestroyMethodName("shutdown"))
          .run(
              context ->
                  context
                      .getBean(Guarded.class)
                      .locked(
                          1,
                          () ->
                              assertThat(
                                      App.command(
                                          redis, "EXISTS t:mybatis-idempotent:lock:account:1"))
                                  .isEqualTo(":1")));
    }
  }

  static class Locked {
    @KeyLocked(key = "1")
    public void run() {}
  }

  @Test
  void moduleThatIsNotSetUpIsNoReasonToLockLocally() {
    new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(LockAutoConfiguration.class))
        .withBean(Locked.class)
        .run(
            context ->
                assertThat(context)
                    .getFailure()
                    .rootCause()
                    .hasMessageContaining("only this process"));
  }

  static void assertWorks(ApplicationContextRunner runner) {
    runner.run(
        context -> {
          Guarded guarded = context.getBean(Guarded.class);
          String token = context.getBean(OneTimeTokens.class).issue("form", Duration.ofMinutes(1));
          guarded.submitWithEverything(token, OnRedis.NOTHING);
          assertThatThrownBy(() -> guarded.submit(token, OnRedis.NOTHING))
              .isInstanceOf(InvalidTokenException.class);
        });
  }
}
