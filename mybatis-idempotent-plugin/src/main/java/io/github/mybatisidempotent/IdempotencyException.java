package io.github.mybatisidempotent;

import org.jspecify.annotations.Nullable;

/** The parent of this library's exceptions. Messages hold no bound values; accessors do. */
public abstract class IdempotencyException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Creates an exception with a message and an optional cause. */
  protected IdempotencyException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
