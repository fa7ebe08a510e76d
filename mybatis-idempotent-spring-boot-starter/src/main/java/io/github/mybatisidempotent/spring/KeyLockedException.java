package io.github.mybatisidempotent.spring;

import io.github.mybatisidempotent.IdempotencyException;
import org.jspecify.annotations.Nullable;

/**
 * Another call holds the lock, and the method did not run. If an interrupt ended the wait, that is
 * the cause, and the thread is still marked as interrupted.
 *
 * <p>If the cause is a {@link java.sql.SQLTransactionRollbackException}, the other call has ended,
 * but too late for the caller's transaction to see its writes. That transaction can only roll back.
 */
public final class KeyLockedException extends IdempotencyException {
  private static final long serialVersionUID = 1L;

  private final String scope;
  private final String key;

  /** Creates an exception for one key. */
  public KeyLockedException(String message, String scope, String key, @Nullable Throwable cause) {
    super(message, cause);
    this.scope = scope;
    this.key = key;
  }

  /** For your tests: another call holds the lock of this key. */
  public static KeyLockedException of(String scope, String key) {
    return new KeyLockedException(
        "Another call holds the lock in scope '" + scope + "'.", scope, key, null);
  }

  /** The lock's scope. */
  public String scope() {
    return scope;
  }

  /** The key's parts as text, escaped and joined by colons. */
  public String key() {
    return key;
  }
}
