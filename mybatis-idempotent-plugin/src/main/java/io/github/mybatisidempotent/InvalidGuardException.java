package io.github.mybatisidempotent;

import org.jspecify.annotations.Nullable;

/**
 * The call cannot be protected. Nothing was written, unless the message says that the outcome is
 * unknown. The message gives the fix.
 */
public final class InvalidGuardException extends IdempotencyException {
  private static final long serialVersionUID = 1L;

  /** Creates an exception with no cause. */
  public InvalidGuardException(String message) {
    super(message, null);
  }

  /** Creates an exception with a cause. */
  public InvalidGuardException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }

  /** For your tests: the call was refused. */
  public static InvalidGuardException of(String message) {
    return new InvalidGuardException(message);
  }
}
