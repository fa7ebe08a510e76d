package io.github.mybatisidempotent.spring;

import io.github.mybatisidempotent.spring.internal.lock.LockBeans;
import org.springframework.boot.autoconfigure.AutoConfigureAfter;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** Sets up {@link KeyLocked} and {@link RequiresToken}. */
// Advisors of equal order nest as they were registered, and one of these has to be the innermost.
@Configuration(proxyBeanMethods = false)
@AutoConfigureAfter(IdempotentAutoConfiguration.class)
@Import(LockBeans.class)
public final class LockAutoConfiguration {
  LockAutoConfiguration() {}
}
