package io.github.mybatisidempotent.redis.internal;

import java.time.Duration;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** The lock and token stores, and their connection. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(StoreProperties.class)
public final class RedisBeans {
  private RedisBeans() {}

  /** A client made here is no bean, so that it cannot displace or confuse the application's. */
  @Bean
  static Redis idempotentRedis(
      StoreProperties settings,
      Environment environment,
      ObjectProvider<RedissonClient> clients,
      ObjectProvider<SslBundles> bundles) {
    ServerSettings server = ServerSettings.of(environment);
    Duration timeout = settings.timeoutOr(server.timeout());
    RedissonClient client = clients.getIfAvailable();
    if (client != null) {
      settings.checkLeaseOf(client.getConfig());
      return new Redis(client, false, settings.keyPrefix(), timeout);
    }
    Config config = ClientConfig.of(server, timeout, bundles::getObject);
    if (settings.lockLease() != null) {
      config.setLockWatchdogTimeout(settings.lockLease().toMillis());
    }
    return new Redis(Redisson.create(config), true, settings.keyPrefix(), timeout);
  }

  @Bean
  static RedisLocks idempotentRedisLocks(Redis redis) {
    return new RedisLocks(redis);
  }

  @Bean
  static RedisTokens idempotentRedisTokens(Redis redis) {
    return new RedisTokens(redis);
  }
}
