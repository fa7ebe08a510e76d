package io.github.mybatisidempotent.spring.internal.lock;

import io.github.mybatisidempotent.spring.InvalidTokenException;
import io.github.mybatisidempotent.spring.RedisUnavailableException;
import org.jspecify.annotations.Nullable;

/** Spends one-time tokens. The Redis module provides the bean. */
public interface TokenStore {
  /**
   * Spends a token atomically.
   *
   * @param caller the method, for messages
   * @param owner as {@link KeyText#part} gives it, or empty for none
   * @return what makes the token good again, and never throws
   * @throws InvalidTokenException if it cannot be spent
   * @throws RedisUnavailableException if the store does not answer
   */
  Runnable spend(String caller, String scope, String owner, @Nullable String token);
}
