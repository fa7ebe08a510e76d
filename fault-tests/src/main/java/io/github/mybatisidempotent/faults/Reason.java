package io.github.mybatisidempotent.faults;

import io.github.mybatisidempotent.IdempotencyException;
import io.github.mybatisidempotent.RequestInProgressException;
import io.github.mybatisidempotent.StaleVersionException;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;

/** Why an attempt failed. */
enum Reason {
  STALE("stale version"),
  LOST_RACE("deadlock or serialization failure"),
  LOCK_TIMEOUT("lock time-out"),
  NO_CONNECTION("no connection was available"),
  BROKEN_CONNECTION("broken connection"),
  GROUP_IN_DOUBT("the group's commit got no answer"),
  IN_PROGRESS("the first call was still running"),
  /** No fault explains it, so the checker reports it. */
  UNEXPECTED("unexplained");

  final String description;

  Reason(String description) {
    this.description = description;
  }

  /** Whether the attempt may have been written all the same. */
  boolean leavesDoubt() {
    return this == BROKEN_CONNECTION || this == GROUP_IN_DOUBT;
  }

  static Reason of(Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof StaleVersionException) {
        return STALE;
      }
      if (cause instanceof RequestInProgressException) {
        return IN_PROGRESS;
      }
      if (cause instanceof IdempotencyException) {
        return UNEXPECTED;
      }
      if (cause instanceof SQLException sql && ofSql(sql) != UNEXPECTED) {
        return ofSql(sql);
      }
    }
    return UNEXPECTED;
  }

  private static Reason ofSql(SQLException e) {
    String state = String.valueOf(e.getSQLState());
    if (e instanceof SQLTransientConnectionException) {
      return NO_CONNECTION;
    }
    if (e.getErrorCode() == 1205 || state.equals("55P03")) {
      return LOCK_TIMEOUT;
    }
    if (state.equals("40001") || state.equals("40P01")) {
      return LOST_RACE;
    }
    // Connector/J has the same state for any commit with no answer.
    if (state.equals("08007") && String.valueOf(e.getMessage()).contains("group")) {
      return GROUP_IN_DOUBT;
    }
    // The pool and Connector/J have no such state for a connection that they closed earlier.
    boolean broken =
        state.startsWith("08")
            || state.startsWith("57P")
            || "Connection is closed".equals(e.getMessage())
            || "No operations allowed after statement closed.".equals(e.getMessage());
    return broken ? BROKEN_CONNECTION : UNEXPECTED;
  }
}
