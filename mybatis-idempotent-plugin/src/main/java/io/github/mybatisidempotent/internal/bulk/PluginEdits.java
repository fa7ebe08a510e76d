package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.internal.write.Plan;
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

  private final Plan plan;
  private final ObjectSnapshots snapshots;
  private final ObjectSnapshots.Snapshot leadAsPassed;
  private List<Edit> ofLead = List.of();
  private final Deque<Edit> sinceStart = new ArrayDeque<>();
  private boolean mayHaveMissedOne;

  /** Call before the first element passes the plugins. */
  PluginEdits(Plan plan, ReadNames names, Object lead, @Nullable Object arguments) {
    this.plan = plan;
    snapshots = new ObjectSnapshots(names);
    leadAsPassed = snapshots.take(lead, arguments);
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
  <T> T noting(Object element, @Nullable Object arguments, Work<T> work) throws SQLException {
    ObjectSnapshots.Snapshot before = snapshots.take(element, arguments);
    mayHaveMissedOne |= !before.isComplete();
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
    if (mayHaveMissedOne) {
      throw plan.refusal(
          "It lost a race and wrote nothing. It cannot be run again, since its elements lead to too many objects to undo"
              + " what another plugin may have changed in them. Call it again with fresh objects.");
    }
    ofLead.forEach(Edit::redo);
  }
}
