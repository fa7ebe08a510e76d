package io.github.mybatisidempotent.internal.transaction;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.RowCountException;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.internal.dialect.Dialects;
import io.github.mybatisidempotent.internal.dialect.TransactionState;
import io.github.mybatisidempotent.internal.jdbc.Causes;
import java.sql.Connection;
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

  /** Sessions that work on one connection of a {@link LocalTransaction} share one of these. */
  private static final class State {
    UndoLog versions = new UndoLog();

    /** Whether guarded work has begun in a transaction that has not ended. */
    boolean open;

    /** Whether a guarded write has returned, so that its caller counts on it. */
    boolean written;

    /** Why the transaction must not commit. */
    @Nullable Exception rollbackReason;

    boolean rolledBack;
    boolean seesItsEnd;

    /** How many pieces of work are running whose keys must not commit without them. */
    int commitBlocks;

    /** The failure after which PostgreSQL would turn a commit into a rollback, without a word. */
    @Nullable SQLException abortedBy;

    @Nullable SQLException lastFailure;

    /**
     * A deadlock that the caller swallowed before any guarded work, which would join a mere
     * remainder.
     */
    @Nullable SQLException raceLostEarlier;
  }

  public final SessionConnection connection;
  private State state = new State();
  private @Nullable Set<Cache> evicted;

  public SessionTransaction(SessionConnection connection) {
    this.connection = connection;
  }

  /** Keeps a connection's state between the sessions that work on it. */
  static SessionTransaction keeper(SessionConnection like, Connection held, UndoLog versions) {
    SessionTransaction keeper =
        new SessionTransaction(new SessionConnection(like.shared, like.transaction));
    keeper.connection.pin(held);
    keeper.state.versions = versions;
    return keeper;
  }

  void share(SessionTransaction keeper, Connection held) {
    state = keeper.state;
    connection.pin(held);
  }

  public void stopSharing() {
    state = new State();
    connection.pin(null);
  }

  /** Whether MyBatis-Flex or dynamic-datasource ends the transaction. */
  public boolean isLocal() {
    return connection.isPinned();
  }

  public boolean isOpen() {
    return state.open;
  }

  public boolean isRollbackOnly() {
    return state.rollbackReason != null;
  }

  /** Whether the latest failure left a transaction that can still commit. */
  public boolean isUsable() {
    return state.rollbackReason == null && state.abortedBy == null;
  }

  /** Whether the plugin will hear of any rollback of what is written now. */
  public boolean seesItsEnd() {
    return !state.open || state.seesItsEnd;
  }

  /** Raises must be undone latest first, whichever session of a shared transaction made them. */
  public void shareVersionsWith(SessionTransaction other) {
    state.versions = other.state.versions;
  }

  public void stopSharingVersions() {
    state.versions = new UndoLog();
  }

  public void begin(boolean seesItsEnd) {
    state.open = true;
    state.seesItsEnd = seesItsEnd;
    if (state.raceLostEarlier != null) {
      failed(state.raceLostEarlier);
    }
  }

  public void count(Framework.Event event, String statement, long amount) {
    connection.shared.framework().count(event, statement, amount);
  }

  boolean hasWritten() {
    return state.written;
  }

  public void markWritten() {
    state.written = state.open;
  }

  /** Has a change to a caller's object taken back if the open transaction does not commit. */
  public void undoAtRollback(UndoLog.Change change) {
    state.versions.add(change);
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
    if (e == null || e == state.lastFailure || state.rolledBack) {
      return;
    }
    try {
      if (!state.open) {
        if (Dialects.classifyAny(e).lostARace() && !connection.jdbc().getAutoCommit()) {
          state.raceLostEarlier = e;
        }
        return;
      }
      state.lastFailure = e;
      TransactionState stateAfter = connection.dialect().stateAfter(e, connection.jdbc());
      state.abortedBy =
          stateAfter == TransactionState.ABORTED
              ? Objects.requireNonNullElse(state.abortedBy, e)
              : null;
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
    if (state.open && state.rollbackReason == null) {
      state.rollbackReason =
          reason instanceof Exception exception ? exception : new IllegalStateException(reason);
    }
  }

  /** The caller's own SQL has rolled back, to a point that the plugin does not know. */
  public void rolledBackUnseen() {
    state.versions.undoFrom(0);
  }

  /** Everything so far has been rolled back, so what follows is only a remainder. */
  public void lost(Exception reason) {
    if (state.open) {
      state.rollbackReason = reason;
      state.rolledBack = true;
      state.versions.undoFrom(0);
    }
  }

  /** Ends a transaction whose snapshot is too old, so that the rows' real versions can be read. */
  public void abandon(SQLException reason) throws SQLException {
    if (state.open) {
      lost(reason);
      // The connection of a local transaction ignores a rollback.
      (isLocal() ? connection.jdbc().unwrap(Connection.class) : connection.jdbc()).rollback();
    }
  }

  /** Refuses every commit until {@link #unblockCommit}. */
  public void blockCommit() {
    state.commitBlocks++;
  }

  /** Returns false if the transaction has been rolled back since {@link #blockCommit}. */
  public boolean unblockCommit() {
    if (state.commitBlocks == 0) {
      return false;
    }
    state.commitBlocks--;
    return true;
  }

  public void checkCanCommit() throws SQLException {
    if (state.commitBlocks > 0) {
      throw new InvalidGuardException(
          "DedupKeys.once: The work tried to commit, which would keep its key whatever happens next. Commit after once has returned.");
    }
    if (state.written && isUsable() && connection.dialect().isAborted(connection.jdbc())) {
      lost(
          new SQLException(
              "One that was sent outside MyBatis has aborted the transaction.", "25P02"));
    }
    if (state.rollbackReason == null && state.abortedBy != null) {
      boolean matters = state.written || connection.dialect().classify(state.abortedBy).lostARace();
      if (connection.dialect().stateAfter(state.abortedBy, connection.jdbc())
              == TransactionState.ABORTED
          && matters) {
        lost(state.abortedBy);
      }
    }
    if (state.rollbackReason == null) {
      return;
    }
    String message =
        "This transaction cannot commit; roll it back. An earlier statement failed: "
            + state.rollbackReason.getMessage();
    if (state.rollbackReason instanceof StaleVersionException stale) {
      throw new StaleVersionException(message, stale.conflicts(), stale);
    }
    if (state.rollbackReason instanceof RowCountException miss) {
      throw new RowCountException(message, miss.actual(), miss.positions(), miss);
    }
    if (state.rollbackReason instanceof InvalidGuardException) {
      throw new InvalidGuardException(message, state.rollbackReason);
    }
    // The same codes, so that a deadlock is still seen to be worth a retry.
    SQLException sql = Causes.find(state.rollbackReason, SQLException.class);
    throw new SQLTransactionRollbackException(
        message,
        sql == null ? "40000" : sql.getSQLState(),
        sql == null ? 0 : sql.getErrorCode(),
        state.rollbackReason);
  }

  public Mark mark() {
    return new Mark(state.versions.position(), state.rollbackReason);
  }

  void restoreObjects(Mark mark) {
    state.versions.undoFrom(mark.versions);
  }

  public void rolledBackTo(Mark mark) {
    restoreObjects(mark);
    if (!state.rolledBack) {
      state.rollbackReason = mark.rollbackReason;
      state.abortedBy = null;
    }
  }

  public void ended(boolean committed) {
    if (committed && state.rollbackReason == null) {
      state.versions.forget();
    } else {
      state.versions.undoFrom(0);
    }
    Routing routing = connection.routing();
    if (routing != null) {
      routing.transactionEnded();
    }
    state.open = false;
    state.written = false;
    state.commitBlocks = 0;
    state.rolledBack = false;
    state.rollbackReason = null;
    state.abortedBy = null;
    state.lastFailure = null;
    state.raceLostEarlier = null;
  }
}
