package io.github.mybatisidempotent.internal.version;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.Connection;
import java.sql.SQLException;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlCommandType;
import org.jspecify.annotations.Nullable;

/**
 * The early locks of one retried call. An attempt that might wait for its own early lock is given
 * up: it can send and commit nothing more, and the call goes on without such locks.
 */
final class EarlyLocking {
  private @Nullable EarlyLocks due;
  private @Nullable HeldEarly held;
  private boolean givenUp;
  private boolean off;

  /** The session of the latest guarded write, while its transaction lasts. */
  private @Nullable Object writer;

  /** A failed attempt's, which could not be rolled back to get rid of a lock. */
  private @Nullable Object unfinished;

  void plan(@Nullable EarlyLocks next) {
    due = off ? null : next;
    unfinished = writer;
  }

  /** Takes the locks if this is their place in the attempt. */
  void takeIfDue(
      Object session, MappedStatement statement, AttemptLog log, Retry.Connector connector)
      throws SQLException {
    EarlyLocks locks = due;
    if (locks == null
        || !locks.query().equals(statement.getId())
        || locks.earlierRuns() != log.count(locks.query())) {
      return;
    }
    due = null;
    if (session != unfinished) {
      SessionConnection connection = connector.connect();
      if (locks.take(connection)) {
        held = new HeldEarly(session, connection.jdbc(), locks.rows());
      }
    }
  }

  void beforeStatement(
      Object session,
      MappedStatement statement,
      @Nullable Object parameter,
      Retry.Connector connector)
      throws SQLException {
    requireAlive();
    if (held != null
        && held.session != session
        && (statement.getSqlCommandType() != SqlCommandType.SELECT
            || !AttemptLog.locksNoStoredRow(statement, parameter)
            || connector.connect().jdbc().getTransactionIsolation()
                == Connection.TRANSACTION_SERIALIZABLE)) {
      beforeOtherLock();
    }
  }

  void beforeOtherLock() {
    givenUp |= held != null;
    requireAlive();
  }

  void writes(@Nullable Object session) {
    writer = session;
  }

  void written(WrittenRow row) {
    if (held != null && held.written(row)) {
      release();
    }
  }

  void beforeCommit(Object session) {
    if (held != null && held.session == session) {
      givenUp |= held.stopClock();
    }
    requireAlive();
  }

  void ended(Object session) {
    if (held != null && held.session == session) {
      release();
    }
    writer = writer == session ? null : writer;
    unfinished = unfinished == session ? null : unfinished;
  }

  /** Returns whether the attempt was given up. */
  boolean endAttempt() {
    release();
    boolean result = givenUp;
    off |= givenUp;
    givenUp = false;
    due = null;
    return result;
  }

  private void release() {
    if (held != null) {
      givenUp |= held.stopClock();
      held = null;
    }
  }

  private void requireAlive() {
    if (givenUp) {
      throw new InvalidGuardException(
          "This attempt of StaleRetry or @RetryOnStale locked a row ahead of its write, and then needed another connection or lock, or more than "
              + HeldEarly.MAX_SECONDS
              + " seconds, so it might have waited for itself. Let this exception pass: the work is repeated without that lock.");
    }
  }
}
