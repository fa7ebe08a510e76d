package io.github.mybatisidempotent.spring.internal.web;

import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.IdempotencyException;
import io.github.mybatisidempotent.KeyReusedException;
import io.github.mybatisidempotent.RequestInProgressException;
import io.github.mybatisidempotent.RowCountException;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.spring.InvalidKeyHeaderException;
import io.github.mybatisidempotent.spring.InvalidTokenException;
import io.github.mybatisidempotent.spring.KeyLockLostException;
import io.github.mybatisidempotent.spring.KeyLockedException;
import io.github.mybatisidempotent.spring.RedisUnavailableException;

/**
 * A problem detail (RFC 9457). Its texts are fixed, because an exception's message is for
 * developers, and can name SQL.
 */
record Problem(int status, String title, String detail) {
  static Problem of(IdempotencyException e) {
    if (e instanceof InvalidKeyHeaderException) {
      return badRequest(KeyHeader.FORM);
    }
    if (e instanceof KeyReusedException) {
      return new Problem(
          422,
          "Unprocessable Content",
          "This idempotency key was used for a different request. Use a new key.");
    }
    if (e instanceof RequestInProgressException) {
      return conflict(
          "An earlier request with this idempotency key is still running. Send it again later.");
    }
    if (e instanceof DuplicateRequestException) {
      return conflict("This request has already been applied.");
    }
    if (e instanceof StaleVersionException) {
      return conflict("The data has been changed or deleted since it was read. Read it again.");
    }
    if (e instanceof RowCountException) {
      return conflict("The data is not in the state that this request needs.");
    }
    if (e instanceof KeyLockedException) {
      return conflict("Another request is working on the same data. Send this one again later.");
    }
    if (e instanceof InvalidTokenException token) {
      return switch (token.reason()) {
        case USED -> conflict("The one-time token has already been used.");
        case MISSING -> badRequest("The request needs a one-time token.");
        case EXPIRED, UNKNOWN ->
            badRequest("The one-time token is unknown or has expired. Get a new one.");
      };
    }
    if (e instanceof RedisUnavailableException
        || (e instanceof KeyLockLostException lost && lost.rolledBack())) {
      return new Problem(
          503, "Service Unavailable", "The request could not be completed. Send it again later.");
    }
    return new Problem(500, "Internal Server Error", "The request failed.");
  }

  /** No text has a character that JSON escapes. */
  String json() {
    return "{\"type\":\"about:blank\",\"title\":\""
        + title
        + "\",\"status\":"
        + status
        + ",\"detail\":\""
        + detail
        + "\"}";
  }

  private static Problem badRequest(String detail) {
    return new Problem(400, "Bad Request", detail);
  }

  private static Problem conflict(String detail) {
    return new Problem(409, "Conflict", detail);
  }
}
