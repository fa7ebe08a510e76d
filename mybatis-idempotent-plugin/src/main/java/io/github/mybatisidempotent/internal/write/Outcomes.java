package io.github.mybatisidempotent.internal.write;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.internal.transaction.Framework;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.transaction.SessionTransaction;
import io.github.mybatisidempotent.internal.version.Conflicts;
import io.github.mybatisidempotent.internal.version.VersionedCall;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Predicate;

/** The end of a write or of a flush: check every count, and only then change the objects. */
final class Outcomes {
  private Outcomes() {}

  /** Throws unless each version check that has a count has matched. */
  static void check(List<Call> calls, SessionTransaction transaction) throws SQLException {
    Conflicts conflicts = null;
    for (int i = 0; i < calls.size(); i++) {
      Call call = calls.get(i);
      if (call.plan.checksVersion() && call.rows != null && call.rows < 0) {
        throw call.plan.unknownCount(call.rows);
      }
      if (call.missed()) {
        conflicts = conflicts == null ? new Conflicts(transaction) : conflicts;
        conflicts.add(call.index, call.plan.name, requireNonNull(call.version));
      }
    }
    if (conflicts != null) {
      throw conflicts.toException(null);
    }
  }

  /** Records the calls that have a count as applied. */
  static void settle(List<Call> calls, SessionTransaction transaction) {
    for (int i = 0; i < calls.size(); i++) {
      Call call = calls.get(i);
      if (call.rows != null) {
        call.rows = null;
        transaction.markWritten();
        if (call.version != null) {
          call.version.raise(transaction);
        }
        transaction.count(Framework.Event.WRITE, call.statement().getId(), 1);
      }
    }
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
      if (!version.followsAnother()) {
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
