package io.github.mybatisidempotent.redis;

import io.github.mybatisidempotent.redis.internal.RedisBeans;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** Keeps the locks of {@code @KeyLocked} and the tokens of {@code @RequiresToken} in Redis. */
@Configuration(proxyBeanMethods = false)
@Import(RedisBeans.class)
public final class RedisStoreAutoConfiguration {
  RedisStoreAutoConfiguration() {}
}
