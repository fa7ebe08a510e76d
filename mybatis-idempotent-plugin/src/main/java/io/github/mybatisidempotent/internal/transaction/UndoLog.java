package io.github.mybatisidempotent.internal.transaction;

import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/**
 * The changes that a transaction has made to the caller's objects. After a rollback an object that
 * kept its new version would match a rival's next write and overwrite it. Objects are held weakly.
 */
public final class UndoLog {
  private static final int FIRST_PRUNE = 1024;

  /** A change to one object. It must not refer to that object in any other way. */
  public abstract static class Change extends WeakReference<Object> {
    private long position;
    private @Nullable Change previous;

    protected Change(Object changed) {
      super(changed);
    }

    /** Takes the object, or null if it has been collected. */
    protected abstract void undo(@Nullable Object changed);
  }

  private @Nullable Change latest;
  private long position;
  private long pruneAt = FIRST_PRUNE;

  void add(Change change) {
    change.position = position++;
    change.previous = latest;
    latest = change;
    if (position >= pruneAt) {
      pruneAt = position + Math.max(FIRST_PRUNE, dropCollectedBefore(change));
    }
  }

  long position() {
    return position;
  }

  /** Undoes, latest first, every change at or after the position. */
  void undoFrom(long start) {
    while (latest != null && latest.position >= start) {
      Change change = latest;
      latest = change.previous;
      change.undo(change.get());
    }
  }

  void forget() {
    latest = null;
  }

  /** Returns how many are left. */
  private static int dropCollectedBefore(Change newest) {
    int kept = 0;
    for (Change change = newest; change != null; change = change.previous) {
      while (change.previous != null && change.previous.refersTo(null)) {
        change.previous = change.previous.previous;
      }
      kept++;
    }
    return kept;
  }
}
