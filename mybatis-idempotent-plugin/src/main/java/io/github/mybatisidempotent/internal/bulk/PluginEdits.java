package io.github.mybatisidempotent.internal.bulk;

import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What other plugins change in the elements in place, as by encrypting a field. A loop would show
 * them each value once, and so must a bulk write.
 */
final class PluginEdits {
  /** Work on the caller's objects. */
  interface Work<T> {
    T run() throws SQLException;
  }

  private final Snapshots snapshots = new Snapshots();
  private final Snapshots.Snapshot leadAsPassed;
  private List<Edit> ofLead = List.of();
  private final Deque<Edit> sinceStart = new ArrayDeque<>();

  /** Call before the first element passes the plugins. */
  PluginEdits(@Nullable Object lead) {
    leadAsPassed = snapshots.take(lead);
  }

  void leadArrived() {
    ofLead = leadAsPassed.edits();
  }

  /**
   * The first element's pass is open all along, so a plugin cannot yet have taken back its change
   * to an object that the others share. This does so for the time of the work.
   */
  <T> T outsideLead(Work<T> work) throws SQLException {
    List<Edit> undone = ofLead.isEmpty() ? ofLead : ofLead.stream().filter(Edit::undo).toList();
    try {
      return work.run();
    } finally {
      undone.forEach(Edit::redo);
    }
  }

  /** Notes what the work leaves changed in an element's arguments. */
  <T> T noting(@Nullable Object arguments, Work<T> work) throws SQLException {
    Snapshots.Snapshot before = snapshots.take(arguments);
    try {
      return work.run();
    } finally {
      sinceStart.addAll(before.edits());
    }
  }

  /** Leaves the objects as they were when the first element arrived beneath the plugins. */
  void undoForRetry() {
    while (!sinceStart.isEmpty()) {
      sinceStart.removeLast().undo();
    }
    ofLead.forEach(Edit::redo);
  }
}
