package io.github.mybatisidempotent.internal.write;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.RowCountException;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.internal.table.StartingVersion;
import io.github.mybatisidempotent.internal.transaction.Framework;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.transaction.SessionTransaction;
import io.github.mybatisidempotent.internal.version.Conflicts;
import io.github.mybatisidempotent.internal.version.VersionedCall;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The end of a write or of a flush: check every count, and only then change the objects. */
final class Outcomes {
  private final SessionTransaction transaction;
  private @Nullable Conflicts conflicts;
  private @Nullable Misses misses;

  /** The calls of earlier chunks, which count as writes only once the last has passed. */
  private long kept;

  private @Nullable String keptUnder;

  Outcomes(SessionTransaction transaction) {
    this.transaction = transaction;
  }

  /** Throws unless each call that has a count has passed its checks. */
  static void check(List<Call> calls, SessionTransaction transaction) throws SQLException {
    Outcomes outcomes = new Outcomes(transaction);
    outcomes.pass(calls);
    outcomes.throwIfFailed();
  }

  /** Records the calls that have a count as applied. */
  static void settle(List<Call> calls, SessionTransaction transaction) {
    for (int i = 0; i < calls.size(); i++) {
      Call call = calls.get(i);
      if (apply(call, transaction)) {
        transaction.count(Framework.Event.WRITE, call.statement().getId(), 1);
      }
    }
  }

  /**
   * Notes the calls that are stale or have a wrong count, and returns whether there have been none
   * so far.
   */
  boolean pass(List<Call> calls) throws SQLException {
    for (int i = 0; i < calls.size(); i++) {
      Call call = calls.get(i);
      if (call.plan.checksCount() && call.rows != null && call.rows < 0) {
        throw call.plan.unknownCount(call.rows);
      }
      if (!(call.missed() && noteIfStale(call)) && call.hasWrongCount()) {
        misses = misses == null ? new Misses(transaction) : misses;
        misses.add(
            call.index, call.plan.name, call.statement(), call.expectedRows, call.rowsWritten());
      }
    }
    return misses == null && (conflicts == null || conflicts.isEmpty());
  }

  /** With {@code @ExpectRows}, a WHERE that matches nothing at any version is a wrong count. */
  private boolean noteIfStale(Call call) throws SQLException {
    conflicts = conflicts == null ? new Conflicts(transaction) : conflicts;
    VersionedCall version = requireNonNull(call.version);
    if (call.rowsWritten() == 0 && call.hasWrongCount()) {
      return conflicts.addUnlessGone(call.index, call.plan.name, version);
    }
    conflicts.add(call.index, call.plan.name, version);
    return true;
  }

  /**
   * Lets go of a chunk that is not the last. Its objects get their versions now, since a later
   * chunk may hold them again, and the transaction's undo log takes those back at a failure.
   */
  void keep(List<Call> calls) {
    for (Call call : calls) {
      if (call.missed() || call.hasWrongCount()) {
        call.restoreVersion();
      } else if (apply(call, transaction)) {
        kept++;
        keptUnder = call.statement().getId();
      }
    }
  }

  /** Ends the write with its last chunk. */
  void finish(List<Call> calls) {
    throwIfFailed();
    settle(calls, transaction);
    if (keptUnder != null) {
      transaction.count(Framework.Event.WRITE, keptUnder, kept);
    }
  }

  /** A wrong count comes first, since no retry with fresh versions would cure it. */
  private void throwIfFailed() {
    StaleVersionException stale =
        conflicts == null || conflicts.isEmpty() ? null : conflicts.toException(null);
    if (misses != null) {
      RowCountException wrong = misses.toException();
      if (stale != null) {
        wrong.addSuppressed(stale);
      }
      throw wrong;
    }
    if (stale != null) {
      throw stale;
    }
  }

  private static boolean apply(Call call, SessionTransaction transaction) {
    if (call.rows == null) {
      return false;
    }
    call.rows = null;
    transaction.markWritten();
    if (call.version != null) {
      call.version.raise(transaction);
    }
    if (call.inserted != null) {
      StartingVersion.giveToObjects(call.inserted);
    }
    return true;
  }

  /**
   * Reports a row that changed after the snapshot as stale. The error does not say which call met
   * it, and the snapshot hides the rows' versions until the transaction has ended.
   *
   * @param running tells the calls that may have met it
   */
  static void throwIfSnapshotConflict(
      List<Call> calls, Predicate<Call> running, SQLException cause, SessionTransaction transaction)
      throws SQLException {
    List<Call> checked = calls.stream().filter(call -> call.plan.checksVersion()).toList();
    Call suspect = checked.stream().filter(running).findFirst().orElse(null);
    SessionConnection connection = transaction.connection;
    if (suspect == null || !connection.dialect().isSnapshotConflict(cause, connection.jdbc())) {
      return;
    }
    transaction.abandon(cause);
    Conflicts conflicts = new Conflicts(transaction);
    for (Call call : checked.size() == 1 ? List.<Call>of() : checked) {
      VersionedCall version = requireNonNull(call.version);
      if (!version.carried.followsAnother()) {
        if (!version.hasBoundValues()) {
          Sending.rehearse(call);
        }
        conflicts.addIfChanged(call.index, call.plan.name, version);
      }
    }
    if (conflicts.isEmpty()) {
      conflicts.add(suspect.index, suspect.plan.name, requireNonNull(suspect.version));
    }
    StaleVersionException stale = conflicts.toException(cause);
    transaction.lost(stale);
    throw stale;
  }
}
