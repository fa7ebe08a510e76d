package io.github.mybatisidempotent.internal.write;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.dedup.DedupTable;
import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.mybatis.DerivedStatement;
import io.github.mybatisidempotent.internal.mybatis.RenderedStatement;
import io.github.mybatisidempotent.internal.sql.MissableSql;
import io.github.mybatisidempotent.internal.sql.RowInsert;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.Boundary;
import io.github.mybatisidempotent.internal.transaction.SearchPath;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.transaction.SessionTransaction;
import io.github.mybatisidempotent.internal.version.BatchedObjects;
import io.github.mybatisidempotent.internal.version.BatchedObjects.Save;
import io.github.mybatisidempotent.internal.version.RowPicked;
import io.github.mybatisidempotent.internal.version.VersionedCall;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.ibatis.executor.BatchExecutorException;
import org.apache.ibatis.executor.BatchResult;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlSource;
import org.jspecify.annotations.Nullable;

/** The guarded calls that wait in a BATCH executor for their counts. */
public final class BatchQueue {
  private final Executor executor;
  private final SessionTransaction transaction;
  private final List<Call> waiting = new ArrayList<>();

  private final BatchedObjects objects;

  /** The executor joins calls into one batch only if they come with the same statement object. */
  private final IdentityHashMap<MappedStatement, DerivedStatement> derived =
      new IdentityHashMap<>();

  /** All such statements since the last flush. */
  private final Set<SqlSource> ours = Collections.newSetFromMap(new IdentityHashMap<>());

  /** The results of statements that were sent before the caller asked for a flush. */
  final List<BatchResult> unreported = new ArrayList<>();

  private @Nullable DerivedStatement latestUnguarded;
  private int queued;
  private SearchPath searchPath = new SearchPath();

  /** The connection that {@link #countsBatches} is of. */
  private @Nullable Connection asked;

  private boolean countsBatches;

  /** The call that is on its way here. A query or a lazy load can cause a flush meanwhile. */
  private @Nullable Save queuing;

  BatchQueue(Executor executor, SessionTransaction transaction) {
    this.executor = executor;
    this.transaction = transaction;
    objects = new BatchedObjects(transaction.connection);
  }

  public boolean hasGuardedCalls() {
    return !waiting.isEmpty();
  }

  boolean isEmpty() {
    return queued == 0;
  }

  /** A copy of a statement for calls that have no count to wait for, but change its SQL. */
  public DerivedStatement unguarded(MappedStatement statement) {
    if (latestUnguarded == null || latestUnguarded.original != statement) {
      latestUnguarded = DerivedStatement.unchecked(statement);
    }
    return latestUnguarded;
  }

  public void queuedUnguarded() {
    queued++;
  }

  /** Reads a call. An object that is saved again expects what its earlier saves will give it. */
  Call expect(Request request) throws SQLException {
    queuing = null;
    // Before the version is read, since rendering may cause a lazy load, and so a flush.
    RowPicked row = request.plan().checksVersion() ? rowOf(request) : null;
    Call call = new Call(request, 0);
    VersionedCall version = call.version;
    if (row != null && version != null) {
      queuing = new Save(version, row);
      objects.link(queuing);
    }
    return call;
  }

  /** Whether the call can wait. */
  boolean takes(Call call) throws SQLException {
    Plan plan = call.plan;
    if (plan.checksVersion() && (queuing == null || !canWait(queuing))) {
      return false;
    }
    if (plan.rows != null) {
      return countsBatches() && missesCleanly(call);
    }
    return !plan.marksEmptyWrites || showsAMiss(call);
  }

  /** The rows have to be read first if there may be several, or if they may not be the object's. */
  private boolean canWait(Save save) throws SQLException {
    return !save.version().isInDoubt()
        && save.row().isOneRow(connection())
        && (save.version().carried.holder() == null || !save.row().raisesDoubt(connection()));
  }

  /** Whether the call cannot miss, or a batch would tell. Drivers join INSERTs, and drop counts. */
  private boolean showsAMiss(Call call) throws SQLException {
    try {
      String sql = call.request.render(call.request.parameter()).getSql();
      MissableSql read = EmptyWrite.read(sql, connection());
      String verb = WrittenTables.of(sql, connection()).verb();
      return read.statements() == 1
          && (!read.mayMiss()
              || ((verb.equals("UPDATE") || verb.equals("DELETE")) && countsBatches()));
    } catch (RuntimeException needsASelectKeyOrIsRefusedByTheWrite) {
      return false;
    }
  }

  /**
   * Flushes if a call with this key waits and may match no row, and returns whether it has matched
   * none.
   */
  boolean flushIfWaiting(Key key) throws SQLException {
    for (Call call : waiting) {
      if (call.plan.marksEmptyWrites
          && key.equals(call.key)
          && RowInsert.read(call.sql(), connection().dialect().syntax()).isEmpty()) {
        unreported.addAll(flush());
        return call.matchedNoRow();
      }
    }
    return false;
  }

  private boolean countsBatches() throws SQLException {
    Connection current = connection().jdbc();
    if (current != asked) {
      countsBatches = connection().dialect().countsBatches(current);
      asked = current;
    }
    return countsBatches;
  }

  /**
   * Drivers join INSERTs and drop their counts, and no savepoint can stand between queued calls.
   */
  private boolean missesCleanly(Call call) throws SQLException {
    try {
      BoundSql bound = call.request.render(call.request.parameter());
      CountedWrite write = CountedWrite.of(bound.getSql(), connection());
      return !write.sql.inserts()
          && !write.sql.returnsRows()
          && write.missesCleanly(
              call.expectedRows,
              new RenderedStatement(call.statement(), bound),
              connection(),
              call.statement());
    } catch (RuntimeException needsASelectKeyOrIsRefusedByTheWrite) {
      return false;
    }
  }

  int add(Call call, Sending sending) throws SQLException {
    VersionedCall version = call.version;
    // A plugin picks a shard when a statement is prepared, and this save may be for another.
    if (version != null
        && version.carried.followsAnother()
        && connection().shared.plugins.mayRewrite()) {
      derived.remove(call.statement());
    }
    DerivedStatement statement =
        derived.computeIfAbsent(
            call.statement(), own -> new DerivedStatement(own, version != null, true));
    ours.add(statement);
    int result = sending.addToBatch(statement, executor, searchPath);
    call.index = queued++;
    waiting.add(call);
    if (queuing != null) {
      objects.add(queuing, call.request.session().tables());
    }
    queuing = null;
    return result;
  }

  /** Flushes, and throws unless every guarded call was applied. */
  List<BatchResult> flush() throws SQLException {
    return Atomic.run(
        transaction,
        "",
        Boundary.TRANSACTION_ONCE,
        attempt -> {
          // After a failure some statements may have run and others not.
          attempt.markWritten();
          try {
            // Before the flush, in which a key generator may change an object.
            BatchedObjects.Changes changes = objects.changes(queuing);
            List<BatchResult> results = send();
            count(results);
            Outcomes.check(waiting, transaction);
            markEmptyWrites();
            changes.detachRefilled();
            Outcomes.settle(waiting, transaction);
            changes.limitRaises(transaction);
            waiting.clear();
            return results;
          } finally {
            discard();
          }
        });
  }

  /**
   * For moments when a framework takes no exception, and may yet commit the keys of waiting calls.
   */
  void flushQuietly() {
    try {
      if (hasGuardedCalls()) {
        flush();
      }
    } catch (SQLException | RuntimeException e) {
      // The flush has made the transaction rollback-only, and the commit will say why.
    }
  }

  /** The executor has dropped its statements, or flushed only unguarded ones. */
  void discard() {
    for (int i = waiting.size() - 1; i >= 0; i--) {
      waiting.get(i).restoreVersion();
    }
    waiting.clear();
    objects.clear();
    derived.clear();
    ours.clear();
    queued = 0;
    searchPath = new SearchPath();
    if (queuing != null) {
      queuing.version().carried.stopFollowing();
    }
  }

  private SessionConnection connection() {
    return transaction.connection;
  }

  private static RowPicked rowOf(Request request) {
    return new RowPicked(
        requireNonNull(request.plan().version), request.statement(), request.parameter());
  }

  private List<BatchResult> send() throws SQLException {
    // A selectKey runs in the flush, also after a miss, and could give an object a rival's version.
    List<Runnable> resets =
        waiting.stream()
            .map(call -> call.version)
            .filter(Objects::nonNull)
            .map(version -> version.carried.keepShownVersion())
            .toList();
    try {
      try {
        return executor.flushStatements();
      } finally {
        resets.forEach(Runnable::run);
      }
    } catch (BatchExecutorException e) {
      Outcomes.throwIfSnapshotConflict(
          waiting,
          call -> call.statement().getId().equals(e.getFailingStatementId()),
          e.getBatchUpdateException(),
          transaction);
      throw e;
    }
  }

  private void markEmptyWrites() throws SQLException {
    for (int i = 0; i < waiting.size(); i++) {
      Call call = waiting.get(i);
      if (call.matchedNoRow()) {
        DedupTable.of(connection(), call.statement(), call.plan.name)
            .markMatchedNoRow(List.of(requireNonNull(call.key)));
      }
    }
  }

  private void count(List<BatchResult> results) throws SQLException {
    int next = 0;
    for (BatchResult result : results) {
      String id = result.getMappedStatement().getId();
      // On a declared table, one statement may have calls that are checked and calls that are not.
      boolean guarded = ours.contains(result.getMappedStatement().getSqlSource());
      for (int count : result.getUpdateCounts()) {
        // Every guarded call waits here, in the order in which it was queued.
        if (guarded && next < waiting.size() && waiting.get(next).statement().getId().equals(id)) {
          Call call = waiting.get(next++);
          call.counted(call.matched(count));
        }
      }
    }
    if (next < waiting.size()) {
      throw waiting
          .get(next)
          .plan
          .refusal(
              "Another plugin flushed the batch, so its row counts were lost, and it is unknown what was written. Use a session that does not batch.");
    }
  }
}
