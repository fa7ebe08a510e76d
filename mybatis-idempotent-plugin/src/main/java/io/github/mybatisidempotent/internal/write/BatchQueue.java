package io.github.mybatisidempotent.internal.write;

import io.github.mybatisidempotent.internal.mybatis.DerivedStatement;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.Boundary;
import io.github.mybatisidempotent.internal.transaction.SessionTransaction;
import io.github.mybatisidempotent.internal.version.VersionedCall;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import org.apache.ibatis.executor.BatchExecutorException;
import org.apache.ibatis.executor.BatchResult;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/** The guarded calls that wait in a BATCH executor for their counts. */
public final class BatchQueue {
  private final Executor executor;
  private final SessionTransaction transaction;
  private final List<Call> waiting = new ArrayList<>();

  /** For each object that carries a version, the latest call that raises it. */
  private final IdentityHashMap<Object, VersionedCall> latestSave = new IdentityHashMap<>();

  /** The executor joins calls into one batch only if they come with the same statement object. */
  private final IdentityHashMap<MappedStatement, DerivedStatement> derived =
      new IdentityHashMap<>();

  private int queued;

  /** The call whose values are being bound. A lazy load can cause a flush meanwhile. */
  private @Nullable VersionedCall queuing;

  BatchQueue(Executor executor, SessionTransaction transaction) {
    this.executor = executor;
    this.transaction = transaction;
  }

  boolean hasGuardedCalls() {
    return !waiting.isEmpty();
  }

  boolean isEmpty() {
    return queued == 0;
  }

  public void queuedUnguarded() {
    queued++;
  }

  int add(Call call) throws SQLException {
    VersionedCall version = call.version;
    VersionedCall earlier = version == null ? null : latestSave.get(version.holder());
    boolean sameRow = earlier != null && earlier.picksSameRow();
    if (version != null && earlier != null && sameRow) {
      version.follow(earlier, true);
    }
    DerivedStatement statement =
        derived.computeIfAbsent(
            call.statement, own -> new DerivedStatement(own, version != null, true));
    queuing = version;
    int result;
    try {
      result = call.send(statement, executor::update);
    } finally {
      queuing = null;
    }
    call.requireRendered(result);
    call.index = queued++;
    waiting.add(call);
    if (version != null) {
      version.keepBoundValues();
      if (version.holder() != null && version.raises()) {
        latestSave.put(version.holder(), version);
        if (earlier != null && !sameRow) {
          earlier.detach();
        }
      }
    }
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
            List<BatchResult> results = send();
            count(results);
            Outcomes.check(waiting, transaction);
            Outcomes.settle(waiting, transaction);
            waiting.clear();
            return results;
          } finally {
            discard();
          }
        });
  }

  /** The executor has dropped its statements, or flushed only unguarded ones. */
  void discard() {
    for (int i = waiting.size() - 1; i >= 0; i--) {
      waiting.get(i).restoreVersion();
    }
    waiting.clear();
    latestSave.clear();
    derived.clear();
    queued = 0;
    if (queuing != null) {
      queuing.stopFollowing();
    }
  }

  private List<BatchResult> send() throws SQLException {
    // A selectKey runs in the flush, also after a miss, and could give an object a rival's version.
    List<Runnable> resets =
        waiting.stream()
            .map(call -> call.version)
            .filter(Objects::nonNull)
            .map(VersionedCall::keepShownVersion)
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
          call -> call.statement.getId().equals(e.getFailingStatementId()),
          e.getBatchUpdateException(),
          transaction);
      throw e;
    }
  }

  private void count(List<BatchResult> results) {
    int next = 0;
    for (BatchResult result : results) {
      String id = result.getMappedStatement().getId();
      for (int count : result.getUpdateCounts()) {
        // Every call of an annotated statement waits here, in the order in which it was queued.
        if (next < waiting.size() && waiting.get(next).statement.getId().equals(id)) {
          waiting.get(next++).counted(count);
        }
      }
    }
    if (next < waiting.size()) {
      throw waiting
          .get(next)
          .plan
          .refusal(
              "Another plugin flushed the batch, so its row counts were lost. Register that plugin after IdempotentInterceptor.");
    }
  }
}
