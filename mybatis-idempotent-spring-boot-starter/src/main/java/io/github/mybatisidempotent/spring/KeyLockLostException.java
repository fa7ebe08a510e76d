package io.github.mybatisidempotent.spring;

import io.github.mybatisidempotent.IdempotencyException;
import org.jspecify.annotations.Nullable;

/** The method ran, but Redis could not confirm that it held its lock all the while. */
public final class KeyLockLostException extends IdempotencyException {
  private static final long serialVersionUID = 1L;

  private final boolean rolledBack;

  /** Creates an exception with an optional cause. */
  public KeyLockLostException(String message, boolean rolledBack, @Nullable Throwable cause) {
    super(message, cause);
    this.rolledBack = rolledBack;
  }

  /** For your tests: the lock was lost while the method ran. */
  public static KeyLockLostException of(boolean rolledBack) {
    return new KeyLockLostException("The lock was lost.", rolledBack, null);
  }

  /**
   * True if a transaction was rolled back in place of its commit. False if the loss was found when
   * a method with no transaction returned, so that what it wrote stays.
   */
  public boolean rolledBack() {
    return rolledBack;
  }
}
