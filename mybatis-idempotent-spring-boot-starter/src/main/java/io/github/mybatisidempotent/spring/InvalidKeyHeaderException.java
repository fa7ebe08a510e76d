package io.github.mybatisidempotent.spring;

import io.github.mybatisidempotent.IdempotencyException;

/**
 * The request's {@code Idempotency-Key} header is missing, repeated or malformed, and the handler
 * did not run.
 */
public final class InvalidKeyHeaderException extends IdempotencyException {
  private static final long serialVersionUID = 1L;

  /** Creates an exception with a message for developers. */
  public InvalidKeyHeaderException(String message) {
    super(message, null);
  }

  /** For your tests: the request has no usable key. */
  public static InvalidKeyHeaderException of() {
    return new InvalidKeyHeaderException("The request has no usable Idempotency-Key header.");
  }
}
