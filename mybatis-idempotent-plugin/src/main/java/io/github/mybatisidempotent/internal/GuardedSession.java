package io.github.mybatisidempotent.internal;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import java.sql.SQLException;
import java.util.List;
import org.apache.ibatis.executor.BatchResult;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.logging.LogFactory;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.transaction.jdbc.JdbcTransaction;
import org.apache.ibatis.transaction.managed.ManagedTransaction;
import org.jspecify.annotations.Nullable;

/** The plugin's part in one session's life: its transaction, its batch, and their ends. */
final class GuardedSession implements Host.Listener {
  private record Savepoint(SessionTransaction.Mark mark, boolean crossedByBatch) {}

  final SessionTransaction transaction;

  /** Null unless the executor is BATCH. */
  final @Nullable BatchQueue batch;

  private final Executor executor;

  /** The state when a framework took charge of the transaction's end, or null if none has. */
  private @Nullable Savepoint joined;

  /** The framework has had the session's commit, and may now commit without flushing again. */
  private boolean lastFlushDone;

  /** Autocommit is on until this session closes, because the framework's transaction is over. */
  private boolean borrowedAutoCommit;

  GuardedSession(Executor executor, Guards guards, boolean batching) {
    this.executor = executor;
    this.transaction = new SessionTransaction(new Link(guards, executor.getTransaction()));
    this.batch = batching ? new BatchQueue(executor, transaction) : null;
  }

  /** Call before guarded work: notes the caller's transaction, if there is one. */
  void begin() throws SQLException {
    Link link = transaction.link;
    if (transaction.isOpen() || link.connection().getAutoCommit()) {
      return;
    }
    Host host = link.guards.host();
    if (host.hasEnded(link.transaction)) {
      link.connection().setAutoCommit(true);
      borrowedAutoCommit = true;
      return;
    }
    // Joining comes first: if the host refuses, the next call has to ask again.
    joined = host.join(link.transaction, this) ? savepoint() : null;
    transaction.begin();
  }

  /**
   * Whether someone could end the transaction without a flush, and so lose the call or keep its
   * key.
   */
  boolean mustFlushAtOnce(Call call) {
    Link link = transaction.link;
    if (!transaction.isOpen()) {
      return link.guards.host().holds(link.transaction);
    }
    return lastFlushDone
        || (call.key != null && joined == null && !(link.transaction instanceof JdbcTransaction));
  }

  List<BatchResult> flush() throws SQLException {
    if (batch != null && batch.hasGuardedCalls()) {
      return OwnTransaction.once(transaction, batch::flush);
    }
    discardBatch();
    return executor.flushStatements();
  }

  /** A query or a commit flushes inside the executor, which drops the counts; so we flush first. */
  void beforeImplicitFlush() throws SQLException {
    if (batch != null && batch.hasGuardedCalls()) {
      flush();
    } else {
      discardBatch();
    }
  }

  /** Sends everything that waits, before a statement that the executor will not see. */
  void flushIfBatching() throws SQLException {
    if (batch != null) {
      flush();
    }
  }

  /**
   * Returns an executor that runs a statement at once. In a batch, that means sending what waits
   * and entering a simple executor at our own place among the plugins.
   */
  Executor pastBatch(Executor next, MappedStatement statement, boolean alwaysFlushCache)
      throws SQLException {
    if (batch == null) {
      return next;
    }
    flush();
    next.clearLocalCache();
    if (alwaysFlushCache || statement.isFlushCacheRequired()) {
      SharedCache.flush(next, SharedCache.of(statement));
    }
    return MyBatisInternals.innermost(transaction.link.sideExecutor(ExecutorType.SIMPLE));
  }

  /**
   * An open transaction is ended even if MyBatis saw no write in it, as with UPDATE ... RETURNING.
   */
  void commit(boolean required) throws SQLException {
    beforeImplicitFlush();
    transaction.checkCanCommit();
    try {
      executor.commit(required || transaction.isOpen());
    } catch (SQLException e) {
      // The connection's commit failed, or its outcome is unknown.
      transaction.lost(e);
      throw e;
    }
    transaction.clearDistrustedCaches();
    if (joined != null) {
      lastFlushDone = true;
    } else if (!(transaction.link.transaction instanceof ManagedTransaction)) {
      // A container may yet roll back unseen, so there the versions go back when the session
      // closes.
      transaction.ended(true);
    }
  }

  void rollback(boolean required) throws SQLException {
    if (joined != null && batch != null && batch.hasGuardedCalls()) {
      // The framework ignores this rollback, and would commit the keys of the dropped writes.
      transaction.doom(
          new InvalidGuardException(
              "A session was rolled back while guarded writes were waiting in its batch."));
    }
    discardBatch();
    if (joined == null) {
      rollBackIfDoomed();
    }
    try {
      executor.rollback(required || transaction.isOpen());
    } finally {
      if (joined == null) {
        transaction.ended(false);
      }
    }
  }

  void close(boolean forceRollback) {
    boolean unfinished = joined == null && transaction.isOpen();
    try {
      if (joined != null) {
        flushQuietly();
      } else {
        rollBackIfDoomed();
      }
      discardBatch();
      returnAutoCommit();
    } finally {
      executor.close(forceRollback || unfinished);
      transaction.clearDistrustedCaches();
      if (joined == null) {
        transaction.ended(false);
      }
    }
  }

  @Override
  public void shareVersionsWith(Host.Listener first) {
    transaction.shareVersionsWith(((GuardedSession) first).transaction);
  }

  @Override
  public void beforeCommit() throws SQLException {
    lastFlushDone = true;
    flushQuietly();
    transaction.checkCanCommit();
  }

  @Override
  public Savepoint savepoint() {
    return new Savepoint(transaction.mark(), batch != null && !batch.isEmpty());
  }

  @Override
  public void beforeRollbackTo(@Nullable Object mark) {
    Savepoint savepoint = requireNonNull(mark == null ? joined : (Savepoint) mark);
    // What was queued since the savepoint has to run now, or it would outlive the rollback.
    flushQuietly();
    transaction.rolledBackTo(savepoint.mark);
    if (savepoint.crossedByBatch) {
      transaction.doom(
          new InvalidGuardException(
              "Writes were waiting in a batch when a savepoint was set, so the rollback to it may have undone them."
                  + " Flush before a nested transaction."));
    }
  }

  @Override
  public void completed(boolean committed) {
    discardBatch();
    transaction.ended(committed);
    transaction.stopSharingVersions();
    joined = null;
    lastFlushDone = false;
  }

  /**
   * For moments when a framework takes no exception, and may yet commit the keys of waiting calls.
   */
  private void flushQuietly() {
    try {
      if (batch != null && batch.hasGuardedCalls()) {
        batch.flush();
      }
    } catch (SQLException | RuntimeException e) {
      transaction.doom(e);
    }
  }

  /** A managed transaction ignores the session's rollback, and its manager might commit. */
  private void rollBackIfDoomed() {
    try {
      if (transaction.isDoomed()) {
        transaction.link.connection().rollback();
      }
    } catch (SQLException e) {
      LogFactory.getLog(GuardedSession.class).error("Could not roll back a failed transaction", e);
    }
  }

  private void returnAutoCommit() {
    try {
      if (borrowedAutoCommit) {
        transaction.link.connection().setAutoCommit(false);
      }
    } catch (SQLException e) {
      LogFactory.getLog(GuardedSession.class).error("Could not turn autocommit off again", e);
    }
  }

  private void discardBatch() {
    if (batch != null) {
      batch.discard();
    }
  }
}
