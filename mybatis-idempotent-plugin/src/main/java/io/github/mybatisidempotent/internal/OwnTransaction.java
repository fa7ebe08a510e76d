package io.github.mybatisidempotent.internal;

import io.github.mybatisidempotent.IdempotencyException;
import io.github.mybatisidempotent.internal.dialect.Dialect;
import io.github.mybatisidempotent.internal.dialect.Failure;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import org.apache.ibatis.mapping.MappedStatement;

/**
 * A transaction that the plugin opens on an autocommit connection, around work of several
 * statements.
 */
final class OwnTransaction {
  private static final int MAX_ATTEMPTS = 20;

  /** Each of these has already waited for the server's whole lock time-out. */
  private static final int MAX_LOCK_TIMEOUTS = 3;

  private static final Backoff BACKOFF = new Backoff(Duration.ofMillis(2), Duration.ofMillis(100));

  /** Work that may be run again after a rollback. */
  interface Work<T> {
    T run() throws SQLException;
  }

  private OwnTransaction() {}

  /** Runs the work in the open transaction, or else in one of our own, again if it loses a race. */
  static <T> T retrying(SessionTransaction transaction, MappedStatement statement, Work<T> work)
      throws SQLException {
    if (transaction.isOpen()) {
      return work.run();
    }
    Dialect dialect = transaction.link.dialect();
    int timeouts = 0;
    for (int attempt = 1; ; attempt++) {
      try {
        return once(transaction, work);
      } catch (SQLException | RuntimeException e) {
        SQLException cause =
            e instanceof IdempotencyException ? null : Causes.find(e, SQLException.class);
        Failure failure = cause == null ? Failure.OTHER : dialect.classify(cause);
        boolean again =
            failure.lostARace()
                || (failure == Failure.LOCK_TIMEOUT && ++timeouts < MAX_LOCK_TIMEOUTS);
        if (!again || attempt == MAX_ATTEMPTS || !BACKOFF.pause(attempt)) {
          throw e;
        }
        transaction.count(Host.Event.RETRY, statement, 1);
      }
    }
  }

  /** Runs the work in the open transaction, or else in one of our own. */
  static <T> T once(SessionTransaction transaction, Work<T> work) throws SQLException {
    if (transaction.isOpen()) {
      return work.run();
    }
    Connection connection = transaction.link.connection();
    connection.setAutoCommit(false);
    transaction.begin();
    T result;
    try {
      result = work.run();
      transaction.checkCanCommit();
      // With nothing to keep, as after a duplicate, a rollback spares the server a flush to disk.
      if (transaction.hasPromised()) {
        connection.commit();
      } else {
        connection.rollback();
      }
    } catch (Throwable e) {
      transaction.ended(false);
      try {
        connection.rollback();
        connection.setAutoCommit(true);
      } catch (SQLException | RuntimeException broken) {
        e.addSuppressed(broken);
        discard(connection, e);
      }
      throw e;
    }
    transaction.ended(true);
    try {
      connection.setAutoCommit(true);
    } catch (SQLException broken) {
      // The work is committed, so the call has succeeded.
      discard(connection, broken);
    }
    return result;
  }

  /**
   * Turning autocommit back on would commit what is left, and leaving it off would harm the next
   * user.
   */
  private static void discard(Connection connection, Throwable reason) {
    // H2 ignores abort, so the driver's own connection is closed as well.
    try (Connection physical = connection.unwrap(Connection.class)) {
      physical.abort(Runnable::run);
    } catch (SQLException | RuntimeException e) {
      reason.addSuppressed(e);
    }
  }
}
