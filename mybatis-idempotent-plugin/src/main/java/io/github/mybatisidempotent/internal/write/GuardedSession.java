package io.github.mybatisidempotent.internal.write;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.mybatis.SecondLevelCache;
import io.github.mybatisidempotent.internal.mybatis.Tap;
import io.github.mybatisidempotent.internal.table.GuardedTables;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.Framework;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.transaction.SessionTransaction;
import io.github.mybatisidempotent.internal.transaction.SharedState;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.function.Supplier;
import org.apache.ibatis.executor.BatchResult;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.executor.SimpleExecutor;
import org.apache.ibatis.logging.LogFactory;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/** The plugin's part in one session's life: its transaction, its batch, and their ends. */
public final class GuardedSession implements Framework.Listener {
  private record Savepoint(SessionTransaction.Mark mark, boolean crossedByBatch) {}

  private static final Savepoint START = new Savepoint(new SessionTransaction.Mark(0, null), false);

  public final SessionTransaction transaction;

  /** Null unless the executor is BATCH. */
  public final @Nullable BatchQueue batch;

  /** The next in the chain. */
  public final Executor executor;

  /** Set once a {@code @GroupCommit} call has given the session's connection back. */
  public @Nullable LeftConnection left;

  /** The state when a framework took charge of the transaction's end, or null if none has. */
  private @Nullable Savepoint joined;

  /** The framework has had the session's commit, and may now commit without flushing again. */
  private boolean lastFlushDone;

  /** Autocommit is on until this session closes, because the framework's transaction is over. */
  private boolean borrowedAutoCommit;

  private final LocalMembership local;
  private @Nullable Tap tap;
  private @Nullable Map<Object, Object> callersSavepoints;

  private final Supplier<GuardedTables> tables;

  public GuardedSession(
      Executor executor, SharedState shared, Supplier<GuardedTables> tables, boolean batching) {
    this.tables = tables;
    this.executor = executor;
    this.transaction =
        new SessionTransaction(new SessionConnection(shared, executor.getTransaction()));
    this.batch = batching ? new BatchQueue(executor, transaction) : null;
    this.local = new LocalMembership(transaction, batch);
  }

  public GuardedTables tables() {
    return tables.get();
  }

  /** The way to the database of the next statement, for a look at its catalog. */
  public SessionConnection connection() throws SQLException {
    if (transaction.isLocal()) {
      local.join();
    }
    return transaction.connection;
  }

  /** Call before guarded work: notes the caller's transaction, if there is one. */
  public void begin() throws SQLException {
    if (local.join()) {
      if (!transaction.isOpen()) {
        transaction.begin(true);
      }
      return;
    }
    SessionConnection connection = transaction.connection;
    boolean autoCommit = connection.jdbc().getAutoCommit();
    if (autoCommit && !transaction.seesItsEnd()) {
      transaction.ended(false); // Whoever holds the connection has ended it since.
    }
    if (autoCommit || transaction.isOpen()) {
      return;
    }
    Framework framework = connection.shared.framework();
    if (framework.hasEnded(connection.transaction)) {
      connection.jdbc().setAutoCommit(true);
      borrowedAutoCommit = true;
      return;
    }
    // Joining comes first: if the framework refuses, the next call has to ask again.
    joined = framework.join(connection.transaction, this) ? savepoint() : null;
    transaction.begin(joined != null || MyBatisInternals.isEndedBySession(connection.transaction));
  }

  /** Call when any statement of the session has failed. */
  public void failed(Throwable failure) {
    local.joinAfter(failure);
    transaction.failed(failure);
  }

  /**
   * Whether someone could end the transaction without a flush, and so lose the call or keep its
   * key.
   */
  boolean mustFlushAtOnce(Call call) {
    SessionConnection connection = transaction.connection;
    if (!transaction.isOpen()) {
      return connection.shared.framework().holds(connection.transaction);
    }
    return lastFlushDone || (call.key != null && !transaction.seesItsEnd());
  }

  /** The caller's flush. It also returns the results of the flushes that the plugin has caused. */
  public List<BatchResult> flush() throws SQLException {
    if (batch == null) {
      return executor.flushStatements();
    }
    flushIfBatching();
    List<BatchResult> results = new ArrayList<>(batch.unreported);
    batch.unreported.clear();
    return results;
  }

  private List<BatchResult> send() throws SQLException {
    if (batch != null && batch.hasGuardedCalls()) {
      return batch.flush();
    }
    discardBatch();
    return executor.flushStatements();
  }

  /** A query or a commit flushes inside the executor, which drops the counts; so we flush first. */
  public void beforeImplicitFlush() throws SQLException {
    if (batch != null && batch.hasGuardedCalls()) {
      batch.flush();
    }
    discardBatch();
    forgetResults();
  }

  /** As MyBatis does with those of a flush that nobody asked for. */
  private void forgetResults() {
    if (batch != null) {
      batch.unreported.clear();
    }
  }

  /** Sends everything that waits, before a statement that the executor will not see. */
  public void flushIfBatching() throws SQLException {
    if (batch != null) {
      batch.unreported.addAll(send());
    }
  }

  /**
   * For work that is about to be undone: drops what it has queued, and the rows that it has read.
   */
  public void discardPending() throws SQLException {
    discardBatch();
    executor.rollback(false);
    SecondLevelCache.flushAllUsed(executor);
  }

  /** Does what the session's executor would do before a write: sends its batch, clears caches. */
  public void beforeWritingPastExecutor(MappedStatement statement, boolean alwaysFlushCache)
      throws SQLException {
    flushIfBatching();
    executor.clearLocalCache();
    if (alwaysFlushCache || statement.isFlushCacheRequired()) {
      SecondLevelCache.flush(executor, SecondLevelCache.of(statement));
    }
  }

  /**
   * Returns an executor that runs a statement at once. In a batch, that means sending what waits
   * and using a simple executor.
   */
  public Executor pastBatch(MappedStatement statement, boolean alwaysFlushCache)
      throws SQLException {
    if (batch == null) {
      return executor;
    }
    beforeWritingPastExecutor(statement, alwaysFlushCache);
    return simpleExecutor();
  }

  /** An executor in the session's transaction. Closing it would close the connection. */
  public Executor simpleExecutor() {
    return new SimpleExecutor(
        transaction.connection.shared.configuration, transaction.connection.transaction);
  }

  /** Null if there is no other plugin, so that statements run as they are rendered. */
  public @Nullable Tap tap() {
    if (tap == null && !transaction.connection.shared.plugins.others().isEmpty()) {
      tap = new Tap(transaction.connection.transaction);
    }
    return tap;
  }

  /** Our mark for each savepoint that the caller has set on the connection, and still holds. */
  Map<Object, Object> callersSavepoints() {
    if (callersSavepoints == null) {
      callersSavepoints = new WeakHashMap<>();
    }
    return callersSavepoints;
  }

  /** The caller has ended the transaction on the connection itself. */
  void endedByCaller(boolean committed) {
    if (!isEndedByOthers()) {
      transaction.ended(committed);
    }
  }

  /**
   * An open transaction is ended even if MyBatis saw no write in it, as with UPDATE ... RETURNING.
   */
  public void commit(boolean required) throws SQLException {
    beforeImplicitFlush();
    transaction.checkCanCommit();
    try {
      executor.commit(required || transaction.isOpen());
    } catch (SQLException e) {
      // The connection's commit failed, or its outcome is unknown.
      transaction.lost(e);
      throw e;
    }
    transaction.evictCachesAgain();
    if (joined != null) {
      lastFlushDone = true;
    } else if (!transaction.isLocal()) {
      transaction.ended(true);
    }
  }

  public void rollback(boolean required) throws SQLException {
    if (isEndedByOthers() && batch != null && batch.hasGuardedCalls()) {
      // The framework ignores this rollback, and would commit the keys of the dropped writes.
      Atomic.brokenBy(
          new InvalidGuardException(
              "A session was rolled back while guarded writes were waiting in its batch."),
          transaction);
    }
    discardBatch();
    forgetResults();
    if (!isEndedByOthers()) {
      rollBackIfRollbackOnly();
    }
    try {
      executor.rollback(required || transaction.isOpen());
    } finally {
      if (!isEndedByOthers()) {
        transaction.ended(false);
      }
    }
  }

  public void close(boolean forceRollback) {
    boolean unfinished = !isEndedByOthers() && transaction.isOpen();
    try {
      if (isEndedByOthers()) {
        flushQuietly();
      } else {
        rollBackIfRollbackOnly();
      }
      discardBatch();
      returnAutoCommit();
    } finally {
      executor.close(forceRollback || unfinished);
      transaction.evictCachesAgain();
      if (!isEndedByOthers()) {
        transaction.ended(false);
      }
      local.leave();
    }
  }

  @Override
  public void shareVersionsWith(Framework.Listener first) {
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
    Savepoint savepoint = mark != null ? (Savepoint) mark : joined != null ? joined : START;
    // What was queued since the savepoint has to run now, or it would outlive the rollback.
    flushQuietly();
    transaction.rolledBackTo(savepoint.mark);
    if (savepoint.crossedByBatch) {
      Atomic.brokenBy(
          new InvalidGuardException(
              "Writes were waiting in a batch when a savepoint was set, so the rollback to it may have undone them."
                  + " Flush before a nested transaction."),
          transaction);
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

  private void flushQuietly() {
    if (batch != null) {
      batch.flushQuietly();
    }
  }

  private boolean isEndedByOthers() {
    return joined != null || transaction.isLocal();
  }

  /** A managed transaction ignores the session's rollback, and its manager might commit. */
  private void rollBackIfRollbackOnly() {
    try {
      if (transaction.isRollbackOnly()) {
        transaction.connection.jdbc().rollback();
      }
    } catch (SQLException e) {
      LogFactory.getLog(GuardedSession.class).error("Could not roll back a failed transaction", e);
    }
  }

  private void returnAutoCommit() {
    try {
      if (borrowedAutoCommit) {
        transaction.connection.jdbc().setAutoCommit(false);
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
