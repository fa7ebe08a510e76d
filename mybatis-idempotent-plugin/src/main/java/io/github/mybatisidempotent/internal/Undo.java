package io.github.mybatisidempotent.internal;

import io.github.mybatisidempotent.internal.bulk.Savepoints;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** A savepoint, by which a call takes back its own statements and leaves the transaction usable. */
final class Undo {
  private final SessionTransaction transaction;
  private final String method;
  private @Nullable Savepoints savepoint;

  Undo(SessionTransaction transaction, String method) {
    this.method = method;
    this.transaction = transaction;
  }

  /** Does nothing in autocommit, or if it is set already. */
  void mark() throws SQLException {
    if (savepoint == null && transaction.isOpen()) {
      Link link = transaction.link;
      savepoint = new Savepoints(link.connection(), link.dialect().syntax(), method, false);
    }
  }

  void keep() throws SQLException {
    Savepoints set = savepoint;
    savepoint = null;
    if (set != null) {
      set.keep();
    }
  }

  /** Takes back what was sent since the mark, unless the failure has ended the transaction. */
  void after(Throwable failure) {
    try {
      SQLException cause = Causes.find(failure, SQLException.class);
      if (savepoint != null
          && cause != null
          && transaction.link.dialect().classify(cause).lostARace()) {
        savepoint = null;
        // H2 undoes only the statement after some of these.
        transaction.doom(failure);
      }
      rollBack();
    } catch (SQLException e) {
      failure.addSuppressed(e);
    }
  }

  /** Runs work all or nothing. With {@code keep} false, it is taken back even if it succeeds. */
  <T> T around(boolean keep, OwnTransaction.Work<T> work) throws SQLException {
    mark();
    T result;
    try {
      result = work.run();
    } catch (Throwable e) {
      after(e);
      throw e;
    }
    if (keep) {
      keep();
    } else {
      rollBack();
    }
    return result;
  }

  private void rollBack() throws SQLException {
    Savepoints set = savepoint;
    savepoint = null;
    try {
      if (set != null) {
        set.undo();
      }
    } catch (SQLException e) {
      transaction.doom(e);
      throw e;
    }
  }
}
