package io.github.mybatisidempotent.spring;

import io.github.mybatisidempotent.IdempotencyException;

/** The call has no token that it may spend, and the method did not run. */
public final class InvalidTokenException extends IdempotencyException {
  private static final long serialVersionUID = 1L;

  /** What is wrong with the token. */
  public enum Reason {
    /** It is null or blank. */
    MISSING,
    /** Another call has spent it, and may still be running. */
    USED,
    /** Its time is over, whether or not it was spent. */
    EXPIRED,
    /** It was not issued for this scope and owner, or Redis has lost it. */
    UNKNOWN
  }

  private final String scope;
  private final Reason reason;

  /** Creates an exception for one scope. */
  public InvalidTokenException(String message, String scope, Reason reason) {
    super(message, null);
    this.scope = scope;
    this.reason = reason;
  }

  /** For your tests: the token of this scope was refused. */
  public static InvalidTokenException of(String scope, Reason reason) {
    return new InvalidTokenException(
        "The token for '" + scope + "' is " + reason + ".", scope, reason);
  }

  /** The scope that the method asks for. */
  public String scope() {
    return scope;
  }

  /** What is wrong with the token. */
  public Reason reason() {
    return reason;
  }
}
