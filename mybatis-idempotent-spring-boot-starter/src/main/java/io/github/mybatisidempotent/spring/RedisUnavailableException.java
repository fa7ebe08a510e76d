package io.github.mybatisidempotent.spring;

import io.github.mybatisidempotent.IdempotencyException;
import org.jspecify.annotations.Nullable;

/** Redis failed or did not answer in time, so the method did not run, or no token was issued. */
public final class RedisUnavailableException extends IdempotencyException {
  private static final long serialVersionUID = 1L;

  /** Creates an exception with the client's failure as its cause. */
  public RedisUnavailableException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }

  /** For your tests: Redis did not answer. */
  public static RedisUnavailableException of() {
    return new RedisUnavailableException("Redis did not answer.", null);
  }
}
