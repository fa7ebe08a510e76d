package io.github.mybatisidempotent.internal;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.StaleVersionException;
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

/** The guarded calls that wait in a BATCH executor, and the check of their counts at the flush. */
final class BatchQueue {
  private static final class Waiting {
    final Call call;
    final int index;
    final @Nullable Probe probe;

    /** The version that the object showed, which stays behind while earlier saves of it wait. */
    final long shown;

    /** Whether the caller has since filled the object with another row or version. */
    boolean reused;

    Waiting(Call call, int index, long shown) {
      this.call = call;
      this.index = index;
      this.probe = call.checksVersion() ? new Probe(call) : null;
      this.shown = shown;
    }
  }

  private final Executor executor;
  private final SessionTransaction transaction;
  private final List<Waiting> waiting = new ArrayList<>();
  private final IdentityHashMap<Object, Waiting> latestSave = new IdentityHashMap<>();

  /** The executor joins calls into one batch only if they come with the same statement object. */
  private final IdentityHashMap<MappedStatement, DerivedStatement> derived =
      new IdentityHashMap<>();

  private int queued;

  /** Counts flushes, since a lazy load can cause one while a call is being queued. */
  private int round;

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

  void queuedUnguarded() {
    queued++;
  }

  int add(Call call) throws SQLException {
    Version shown = call.version;
    Waiting earlier = shown == null ? null : latestSave.get(shown.holder());
    boolean sameRow = earlier != null && requireNonNull(earlier.probe).sameRow();
    long expected = shown == null ? 0 : shown.expected();
    if (shown != null && earlier != null && sameRow && earlier.shown == expected) {
      // The same object again. While its values are bound, it shows the version that it will have.
      expected = requireNonNull(earlier.call.version).expected() + 1;
      call.version = shown.expecting(expected);
      shown.replace(shown.expected(), expected);
    }
    int result;
    int startedIn = round;
    try {
      result =
          derived
              .computeIfAbsent(
                  call.statement,
                  statement -> DerivedStatement.forBatches(statement, call.plan.version != null))
              .send(call, executor::update);
    } finally {
      if (shown != null && round == startedIn) {
        shown.replace(expected, shown.expected());
      }
    }
    if (call.rendered == null) {
      throw Conflicts.unknownCount(call, result);
    }
    Waiting added =
        new Waiting(
            call, queued++, shown != null && round == startedIn ? shown.expected() : expected);
    waiting.add(added);
    if (shown != null && shown.holder() != null && call.raisesVersion()) {
      latestSave.put(shown.holder(), added);
      if (earlier != null && !sameRow) {
        earlier.reused = true;
      }
    }
    return result;
  }

  /** Flushes, and throws unless every guarded call was applied. The transaction must be open. */
  List<BatchResult> flush() throws SQLException {
    try {
      List<BatchResult> results = send();
      check(results);

      for (Waiting entry : waiting) {
        if (entry.reused) {
          entry.call.version = null;
        }
        transaction.applied(entry.call);
      }
      clear();
      return results;
    } catch (Throwable e) {
      transaction.failed(e);
      // Some statements may have run and others not, and only a rollback sorts them out.
      transaction.doom(e);
      discard();
      throw e;
    }
  }

  /** The executor has dropped its statements, or flushed only unguarded ones. */
  void discard() {
    for (int i = waiting.size() - 1; i >= 0; i--) {
      waiting.get(i).call.restoreVersion();
    }
    clear();
  }

  private void clear() {
    waiting.clear();
    latestSave.clear();
    derived.clear();
    queued = 0;
    round++;
  }

  private List<BatchResult> send() throws SQLException {
    // A selectKey runs in the flush, also after a miss, and could give an object a rival's version.
    List<Version> shown =
        waiting.stream()
            .map(entry -> entry.call.version)
            .filter(Objects::nonNull)
            .map(Version::shown)
            .toList();
    try {
      try {
        return executor.flushStatements();
      } finally {
        shown.forEach(Version::reset);
      }
    } catch (BatchExecutorException e) {
      SQLException cause = e.getBatchUpdateException();
      List<Waiting> suspects =
          waiting.stream()
              .filter(
                  entry ->
                      entry.probe != null
                          && entry.call.statement.getId().equals(e.getFailingStatementId()))
              .toList();
      if (suspects.isEmpty()
          || !transaction.link.dialect().isSnapshotConflict(cause, transaction.link.connection())) {
        throw e;
      }
      transaction.abandon(cause);
      Conflicts conflicts = new Conflicts(transaction);
      for (Waiting entry : waiting) {
        if (entry.probe != null && requireNonNull(entry.call.version).expected() == entry.shown) {
          conflicts.addIfChanged(entry.index, entry.call, entry.probe);
        }
      }
      if (conflicts.isEmpty()) {
        Waiting first = suspects.get(0);
        conflicts.add(first.index, first.call, requireNonNull(first.probe));
      }
      StaleVersionException stale = conflicts.toException(cause);
      transaction.lost(stale);
      throw stale;
    }
  }

  private void check(List<BatchResult> results) throws SQLException {
    Conflicts conflicts = new Conflicts(transaction);
    int next = 0;
    for (BatchResult result : results) {
      String id = result.getMappedStatement().getId();
      for (int count : result.getUpdateCounts()) {
        // Every call of an annotated statement waits here, in the order in which it was queued.
        if (next == waiting.size() || !waiting.get(next).call.statement.getId().equals(id)) {
          break;
        }
        Waiting entry = waiting.get(next++);
        if (entry.probe != null && count < 0) {
          throw Conflicts.unknownCount(entry.call, count);
        }
        if (entry.probe != null && count == 0) {
          conflicts.add(entry.index, entry.call, entry.probe);
        }
      }
    }
    if (next < waiting.size()) {
      throw waiting
          .get(next)
          .call
          .plan
          .refusal(
              "Another plugin flushed the batch, so its row counts were lost. Register that plugin after IdempotentInterceptor.");
    }
    if (!conflicts.isEmpty()) {
      throw conflicts.toException(null);
    }
  }
}
