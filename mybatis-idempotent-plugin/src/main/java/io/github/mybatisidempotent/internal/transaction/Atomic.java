package io.github.mybatisidempotent.internal.transaction;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.IdempotencyException;
import io.github.mybatisidempotent.internal.dialect.Failure;
import io.github.mybatisidempotent.internal.jdbc.Causes;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * One attempt at work that happens whole or not at all. This class alone decides whether failed
 * work is undone, is run again, or leaves its transaction unable to commit.
 */
public final class Atomic {
  private static final int MAX_ATTEMPTS = 20;

  /** Each of these has already waited for the server's whole lock time-out. */
  private static final int MAX_LOCK_TIMEOUTS = 3;

  /** Work that is given its attempt. */
  public interface Work<T> {
    T run(Atomic attempt) throws SQLException;
  }

  /** Takes back a step with statements of its own. Returns false if something may be left. */
  public interface Compensation {
    boolean run() throws SQLException;
  }

  public final SearchPath searchPath = new SearchPath();

  private SessionTransaction transaction;
  private final String statement;
  private final Boundary boundary;
  private @Nullable Savepoints savepoints;
  private SessionTransaction.@Nullable Mark start;
  private @Nullable Compensation compensation;

  /** Whether the step of the compensation came before the savepoint, which so leaves it. */
  private boolean compensatesPastSavepoint;

  private boolean written;
  private boolean ownsTransaction;

  private Atomic(SessionTransaction transaction, String statement, Boundary boundary) {
    this.boundary = boundary;
    this.transaction = transaction;
    this.statement = statement;
  }

  /** {@code statement} is the id of the mapped statement that the work is counted under. */
  public static <T> T run(
      SessionTransaction transaction, String statement, Boundary boundary, Work<T> work)
      throws SQLException {
    int timeouts = 0;
    EarlierFailures earlier = null;
    for (int attempt = 1; ; attempt++) {
      Atomic atomic = new Atomic(transaction, statement, boundary);
      try {
        return atomic.once(work);
      } catch (SQLException | RuntimeException e) {
        SQLException cause =
            e instanceof IdempotencyException ? null : Causes.find(e, SQLException.class);
        Failure failure =
            cause == null || !atomic.ownsTransaction || boundary == Boundary.TRANSACTION_ONCE
                ? Failure.OTHER
                : transaction.connection.dialect().classify(cause);
        boolean again =
            failure.lostARace()
                || (failure == Failure.LOCK_TIMEOUT && ++timeouts < MAX_LOCK_TIMEOUTS);
        if (!again || attempt == MAX_ATTEMPTS || !Backoff.AFTER_LOST_RACE.pause(attempt)) {
          if (earlier != null) {
            earlier.addTo(e);
          }
          throw e;
        }
        earlier = earlier == null ? new EarlierFailures() : earlier;
        earlier.add(e);
        transaction.count(Framework.Event.RETRY, statement, 1);
      }
    }
  }

  /**
   * Begins an attempt whose work runs outside the executor. It is never run again. End it with
   * {@link #succeed}, or else with {@link #fail}.
   */
  public static Atomic open(SessionTransaction transaction, String statement, Boundary boundary)
      throws SQLException {
    Atomic atomic = new Atomic(transaction, statement, boundary);
    atomic.begin();
    return atomic;
  }

  /** {@code current} is of the session that works in the attempt's transaction by now. */
  public void succeed(SessionTransaction current) throws SQLException {
    transaction = current;
    keep();
    if (ownsTransaction) {
      endOwn();
    }
  }

  /** Undoes the work, or refuses the commit. {@code current} is as for {@link #succeed}. */
  public void fail(SessionTransaction current, Throwable failure) throws SQLException {
    transaction = current;
    if (ownsTransaction) {
      rollBackOwn(failure);
    } else {
      undoOrRefuseCommit(failure);
    }
  }

  /** For an open attempt whose session can no longer be reached. */
  public void refuseCommit(Throwable failure) {
    transaction.markRollbackOnly(failure);
  }

  /** For a write that went wrong outside any attempt, where only a rollback can take it back. */
  public static void brokenBy(Throwable failure, SessionTransaction transaction) {
    transaction.failed(failure);
    transaction.markRollbackOnly(failure);
  }

  /** Whether the plugin opened the transaction, and so can run the work again. */
  public boolean ownsTransaction() {
    return ownsTransaction;
  }

  /** Whether the work is of several statements, which only a rollback can take back together. */
  public boolean reliesOnRollback() {
    return boundary != Boundary.NONE;
  }

  /** Whether a failure now would take back all that has been sent, and nothing else. */
  public boolean canUndo() {
    return ownsTransaction || savepoints != null;
  }

  /** Opens a transaction unless one is open. Call before the work has sent anything. */
  public void requireTransaction() throws SQLException {
    if (!transaction.isOpen()) {
      transaction.connection.jdbc().setAutoCommit(false);
      transaction.begin(true);
      ownsTransaction = true;
    }
  }

  /** Sets a savepoint to go back to, unless one is set or a failure needs none. */
  public void setSavepoint() throws SQLException {
    if (savepoints == null && transaction.isOpen()) {
      start = transaction.mark();
      compensatesPastSavepoint = compensation != null;
      savepoints = new Savepoints(transaction.connection, statement, ownsTransaction);
    }
  }

  /** The ways back of work that has a {@link Boundary#SAVEPOINT}. */
  public Savepoints savepoints() throws SQLException {
    setSavepoint();
    return requireNonNull(savepoints);
  }

  /** Takes back work that has succeeded, and was run only to see what it would do. */
  public void undoTrial() throws SQLException {
    savepoints().undo();
    savepoints = null;
  }

  /** Says how to take back the step that follows, which spares a success the savepoint. */
  public void onFailure(Compensation compensation) {
    this.compensation = compensation;
  }

  /** Something may have been written that only a rollback takes back. */
  public void markWritten() {
    written = true;
  }

  private <T> T once(Work<T> work) throws SQLException {
    T result;
    try {
      begin();
      result = work.run(this);
      keep();
    } catch (Throwable e) {
      fail(transaction, e);
      throw e;
    }
    if (ownsTransaction) {
      endOwn();
    }
    return result;
  }

  private void begin() throws SQLException {
    if (boundary != Boundary.NONE) {
      requireTransaction();
    }
    if (boundary == Boundary.SAVEPOINT) {
      setSavepoint();
    }
  }

  private void keep() throws SQLException {
    if (ownsTransaction) {
      transaction.checkCanCommit();
      // With nothing to keep, as after a duplicate, a rollback spares the server a flush to disk.
      if (transaction.hasWritten()) {
        transaction.connection.jdbc().commit();
      } else {
        transaction.connection.jdbc().rollback();
      }
    } else if (savepoints != null) {
      savepoints.keep();
    }
  }

  private void undoOrRefuseCommit(Throwable failure) {
    try {
      if (!undo(failure)) {
        brokenBy(failure, transaction);
      }
    } catch (SQLException | RuntimeException undoFailed) {
      failure.addSuppressed(undoFailed);
      transaction.failed(undoFailed);
      transaction.markRollbackOnly(failure);
    }
  }

  /** Returns false if some of the work may be left in the transaction. */
  private boolean undo(Throwable failure) throws SQLException {
    if (savepoints != null && start != null) {
      // Whether or not the rows can be undone now, they will never commit.
      transaction.restoreObjects(start);
      if (!transaction.connection.dialect().failureAborts()) {
        transaction.failed(failure);
      }
      // The savepoint may have gone with the whole transaction, which cannot commit now.
      if (!transaction.isRollbackOnly() || start.rollbackReason() != null) {
        savepoints.undo();
        transaction.rolledBackTo(start);
        return !compensatesPastSavepoint || requireNonNull(compensation).run();
      }
      return true;
    }
    if (written || compensation == null) {
      return !written;
    }
    transaction.failed(failure);
    return !transaction.isUsable() || (!isOutcomeUnknown(failure) && compensation.run());
  }

  /**
   * A driver reports its own time-out even if the statement finished before it could be stopped.
   */
  private boolean isOutcomeUnknown(Throwable failure) throws SQLException {
    SQLTimeoutException timeout = Causes.find(failure, SQLTimeoutException.class);
    return timeout != null && transaction.connection.dialect().classify(timeout) == Failure.OTHER;
  }

  private void rollBackOwn(Throwable failure) throws SQLException {
    transaction.ended(false);
    Connection connection = transaction.connection.jdbc();
    try {
      connection.rollback();
      connection.setAutoCommit(true);
    } catch (SQLException | RuntimeException broken) {
      failure.addSuppressed(broken);
      discard(connection, failure);
    }
  }

  private void endOwn() throws SQLException {
    transaction.ended(true);
    Connection connection = transaction.connection.jdbc();
    try {
      connection.setAutoCommit(true);
    } catch (SQLException broken) {
      // The work is committed, so the call has succeeded.
      discard(connection, broken);
    }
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
