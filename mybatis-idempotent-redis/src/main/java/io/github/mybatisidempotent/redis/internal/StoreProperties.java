package io.github.mybatisidempotent.redis.internal;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.redisson.config.Config;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.core.env.Environment;

/**
 * The settings under {@code mybatis-idempotent.redis}.
 *
 * @param keyPrefix Start of every key's name. Applications with the same prefix share locks and
 *     tokens.
 * @param timeout How long to wait for an answer from Redis. The default is
 *     spring.data.redis.timeout, or else 2s.
 * @param lockLease How long a lock outlives a holder that has died. A living holder renews it. The
 *     default is 30s.
 */
@ConfigurationProperties(StoreProperties.PREFIX)
record StoreProperties(
    @DefaultValue("mybatis-idempotent") String keyPrefix,
    @Nullable Duration timeout,
    @Nullable Duration lockLease) {
  static final String PREFIX = "mybatis-idempotent.redis";

  private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(2);

  StoreProperties {
    if (keyPrefix.isBlank() || keyPrefix.contains("{") || keyPrefix.contains("}")) {
      throw new IllegalArgumentException(
          PREFIX + ".key-prefix is blank or has a brace. Use a plain name.");
    }
    checkRange("timeout", timeout, 10);
    // Redisson renews at a third of the lease, on a timer that ticks every 100 ms.
    checkRange("lock-lease", lockLease, 500);
  }

  /**
   * Binds without a bean, since Boot 2.5 binds a bean's constructor only by an annotation that is
   * gone.
   */
  static StoreProperties of(Environment environment) {
    return Binder.get(environment).bindOrCreate(PREFIX, StoreProperties.class);
  }

  /** To Spring's clients, a timeout of zero means none. */
  Duration timeoutOr(@Nullable Duration springs) {
    if (timeout != null) {
      return timeout;
    }
    return springs == null || springs.toMillis() <= 0 ? DEFAULT_TIMEOUT : springs;
  }

  /** The lease belongs to the client, so the setting cannot change it on the application's. */
  void checkLeaseOf(Config client) {
    if (lockLease != null && lockLease.toMillis() != client.getLockWatchdogTimeout()) {
      throw new IllegalStateException(
          PREFIX
              + ".lock-lease is "
              + lockLease.toMillis()
              + " ms, but the application's RedissonClient has "
              + client.getLockWatchdogTimeout()
              + " ms. Remove the setting, and set lockWatchdogTimeout on the client.");
    }
  }

  private static void checkRange(String name, @Nullable Duration value, long leastMillis) {
    if (value != null
        && (value.toMillis() < leastMillis || value.compareTo(Duration.ofDays(1)) > 0)) {
      throw new IllegalArgumentException(
          PREFIX
              + "."
              + name
              + " is "
              + value.toMillis()
              + "ms, and must be from "
              + leastMillis
              + "ms to 1d. Give it a unit, as in 5s.");
    }
  }
}
