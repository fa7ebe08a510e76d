package io.github.mybatisidempotent.redis;

import io.github.mybatisidempotent.redis.internal.RedisBeans;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Import;

/** Keeps the locks of {@code @KeyLocked} and the tokens of {@code @RequiresToken} in Redis. */
@AutoConfiguration
@Import(RedisBeans.class)
public final class RedisStoreAutoConfiguration {
  RedisStoreAutoConfiguration() {}
}
