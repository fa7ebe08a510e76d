package io.github.mybatisidempotent.redis.internal;

import io.github.mybatisidempotent.spring.internal.failure.SetupException;
import java.time.Duration;
import java.util.List;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/** The lock and token stores, and their connection. */
@Configuration(proxyBeanMethods = false)
public final class RedisBeans {
  /** Boot 3's name and Boot 4's. */
  private static final List<String> CONNECTION_DETAILS =
      List.of(
          "org.springframework.boot.autoconfigure.data.redis.RedisConnectionDetails",
          "org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails");

  private RedisBeans() {}

  /** A client made here is no bean, so that it cannot displace or confuse the application's. */
  @Bean
  static Redis idempotentRedis(
      Environment environment,
      ObjectProvider<RedissonClient> clients,
      ConfigurableListableBeanFactory beans) {
    RedissonVersions.checkMinimum(Config.class.getClassLoader());
    StoreProperties settings = StoreProperties.of(environment);
    ServerSettings server = ServerSettings.of(environment);
    Duration timeout = settings.timeoutOr(server.timeout());
    RedissonClient client = clients.getIfAvailable();
    if (client != null) {
      settings.checkLeaseOf(client.getConfig());
      return new Redis(() -> client, false, settings.keyPrefix(), timeout);
    }
    if (!ServerSettings.hasAddress(environment)) {
      refuseConnectionDetails(beans);
    }
    Config config = ClientConfig.of(server, timeout, beans);
    if (settings.lockLease() != null) {
      config.setLockWatchdogTimeout(settings.lockLease().toMillis());
    }
    return new Redis(() -> Redisson.create(config), true, settings.keyPrefix(), timeout);
  }

  @Bean
  static RedisLocks idempotentRedisLocks(Redis redis) {
    return new RedisLocks(redis);
  }

  @Bean
  static RedisTokens idempotentRedisTokens(Redis redis) {
    return new RedisTokens(redis);
  }

  /** Each process would lock in a Redis on its own machine, and exclude no other. */
  private static void refuseConnectionDetails(ConfigurableListableBeanFactory beans) {
    ClassLoader loader = beans.getBeanClassLoader();
    for (String type : CONNECTION_DETAILS) {
      if (ClassUtils.isPresent(type, loader)
          && beans.getBeanProvider(ClassUtils.resolveClassName(type, loader)).stream()
              // Boot's own bean only repeats the settings.
              .anyMatch(details -> !details.getClass().getSimpleName().startsWith("Properties"))) {
        throw new SetupException(
            "The application finds Redis through a "
                + ClassUtils.getShortName(type)
                + " bean, which mybatis-idempotent-redis does not read, so its locks and tokens would go to localhost.",
            "Give the same server in spring.data.redis.url, or define a RedissonClient bean.",
            null);
      }
    }
  }
}
