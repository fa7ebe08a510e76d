package io.github.mybatisidempotent.internal.transaction;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.internal.dialect.Dialects;
import io.github.mybatisidempotent.internal.dialect.TransactionState;
import io.github.mybatisidempotent.internal.jdbc.Causes;
import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Objects;
import java.util.Set;
import org.apache.ibatis.cache.Cache;
import org.jspecify.annotations.Nullable;

/** What the plugin knows about a session's current transaction: may it commit, and what to undo. */
public final class SessionTransaction {
  /** The state at a savepoint. */
  public record Mark(long versions, @Nullable Exception rollbackReason) {}

  public final SessionConnection connection;
  private UndoLog versions = new UndoLog();
  private @Nullable Set<Cache> evicted;

  /** Whether guarded work has begun in a transaction that has not ended. */
  private boolean open;

  /** Whether a guarded write has returned, so that its caller counts on it. */
  private boolean written;

  /** Why the transaction must not commit. */
  private @Nullable Exception rollbackReason;

  private boolean rolledBack;
  private boolean seesItsEnd;

  /** The failure after which PostgreSQL would turn a commit into a rollback, without a word. */
  private @Nullable SQLException abortedBy;

  private @Nullable SQLException lastFailure;

  /**
   * A deadlock that the caller swallowed before any guarded work, which would join a mere
   * remainder.
   */
  private @Nullable SQLException raceLostEarlier;

  public SessionTransaction(SessionConnection connection) {
    this.connection = connection;
  }

  public boolean isOpen() {
    return open;
  }

  public boolean isRollbackOnly() {
    return rollbackReason != null;
  }

  /** Whether the latest failure left a transaction that can still commit. */
  public boolean isUsable() {
    return rollbackReason == null && abortedBy == null;
  }

  /** Whether the plugin will hear of any rollback of what is written now. */
  public boolean seesItsEnd() {
    return !open || seesItsEnd;
  }

  /** Raises must be undone latest first, whichever session of a shared transaction made them. */
  public void shareVersionsWith(SessionTransaction other) {
    versions = other.versions;
  }

  public void stopSharingVersions() {
    versions = new UndoLog();
  }

  public void begin(boolean seesItsEnd) {
    open = true;
    this.seesItsEnd = seesItsEnd;
    if (raceLostEarlier != null) {
      failed(raceLostEarlier);
    }
  }

  public void count(Framework.Event event, String statement, long amount) {
    connection.shared.framework().count(event, statement, amount);
  }

  boolean hasWritten() {
    return written;
  }

  public void markWritten() {
    written = open;
  }

  /** Has a change to a caller's object taken back if the open transaction does not commit. */
  public void undoAtRollback(UndoLog.Change change) {
    versions.add(change);
  }

  /**
   * The cache gave out an old version. Clears it now, and again when this session has written to
   * it.
   */
  public void evictCache(@Nullable Cache cache) {
    if (cache != null) {
      if (evicted == null) {
        evicted = Collections.newSetFromMap(new IdentityHashMap<>());
      }
      evicted.add(cache);
      cache.clear();
    }
  }

  public void evictCachesAgain() {
    if (evicted != null) {
      evicted.forEach(Cache::clear);
      evicted = null;
    }
  }

  /** Finds out what a failed statement, guarded or not, has done to the transaction. */
  public void failed(Throwable failure) {
    SQLException e = Causes.find(failure, SQLException.class);
    if (e == null || e == lastFailure || rolledBack) {
      return;
    }
    try {
      if (!open) {
        if (Dialects.classifyAny(e).lostARace() && !connection.jdbc().getAutoCommit()) {
          raceLostEarlier = e;
        }
        return;
      }
      lastFailure = e;
      TransactionState stateAfter = connection.dialect().stateAfter(e, connection.jdbc());
      abortedBy =
          stateAfter == TransactionState.ABORTED ? Objects.requireNonNullElse(abortedBy, e) : null;
      if (stateAfter == TransactionState.ROLLED_BACK) {
        lost(e);
      }
    } catch (SQLException broken) {
      failure.addSuppressed(broken);
      markRollbackOnly(e);
    }
  }

  /** Only a rollback, whole or to an earlier savepoint, makes the transaction sound again. */
  void markRollbackOnly(Throwable reason) {
    if (open && rollbackReason == null) {
      rollbackReason =
          reason instanceof Exception exception ? exception : new IllegalStateException(reason);
    }
  }

  /** The caller's own SQL has rolled back, to a point that the plugin does not know. */
  public void rolledBackUnseen() {
    versions.undoFrom(0);
  }

  /** Everything so far has been rolled back, so what follows is only a remainder. */
  public void lost(Exception reason) {
    if (open) {
      rollbackReason = reason;
      rolledBack = true;
      versions.undoFrom(0);
    }
  }

  /** Ends a transaction whose snapshot is too old, so that the rows' real versions can be read. */
  public void abandon(SQLException reason) throws SQLException {
    if (open) {
      lost(reason);
      connection.jdbc().rollback();
    }
  }

  public void checkCanCommit() throws SQLException {
    if (written && isUsable() && connection.dialect().isAborted(connection.jdbc())) {
      lost(
          new SQLException(
              "One that was sent outside MyBatis has aborted the transaction.", "25P02"));
    }
    if (rollbackReason == null && abortedBy != null) {
      boolean matters = written || connection.dialect().classify(abortedBy).lostARace();
      if (connection.dialect().stateAfter(abortedBy, connection.jdbc()) == TransactionState.ABORTED
          && matters) {
        lost(abortedBy);
      }
    }
    if (rollbackReason == null) {
      return;
    }
    String message =
        "This transaction cannot commit; roll it back. An earlier statement failed: "
            + rollbackReason.getMessage();
    if (rollbackReason instanceof StaleVersionException stale) {
      throw new StaleVersionException(message, stale.conflicts(), stale);
    }
    if (rollbackReason instanceof InvalidGuardException) {
      throw new InvalidGuardException(message, rollbackReason);
    }
    // The same codes, so that a deadlock is still seen to be worth a retry.
    SQLException sql = Causes.find(rollbackReason, SQLException.class);
    throw new SQLTransactionRollbackException(
        message,
        sql == null ? "40000" : sql.getSQLState(),
        sql == null ? 0 : sql.getErrorCode(),
        rollbackReason);
  }

  public Mark mark() {
    return new Mark(versions.position(), rollbackReason);
  }

  void restoreObjects(Mark mark) {
    versions.undoFrom(mark.versions);
  }

  public void rolledBackTo(Mark mark) {
    restoreObjects(mark);
    if (!rolledBack) {
      rollbackReason = mark.rollbackReason;
      abortedBy = null;
    }
  }

  public void ended(boolean committed) {
    if (committed && rollbackReason == null) {
      versions.forget();
    } else {
      versions.undoFrom(0);
    }
    Routing routing = connection.routing();
    if (routing != null) {
      routing.transactionEnded();
    }
    open = false;
    written = false;
    rolledBack = false;
    rollbackReason = null;
    abortedBy = null;
    lastFailure = null;
    raceLostEarlier = null;
  }
}
