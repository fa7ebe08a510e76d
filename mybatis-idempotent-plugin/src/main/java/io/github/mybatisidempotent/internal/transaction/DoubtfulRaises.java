package io.github.mybatisidempotent.internal.transaction;

import io.github.mybatisidempotent.internal.dialect.Database;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The objects that a flush has raised although the caller had changed them. The change may have
 * filled one with another table's row that has the same key and version, so the new version holds
 * for one table only. Objects are held weakly. Thread-safe.
 */
public final class DoubtfulRaises {
  /**
   * Where a row is.
   *
   * @param table as SQL writes it
   * @param searchPath empty unless it decides which table that is
   * @param movedOn whether, by the flush, the save's arguments led somewhere else
   */
  public record Place(
      Database database, String table, String searchPath, Routing.Node part, boolean movedOn) {}

  private record Raise(long version, Place place) {}

  /** A caller's equals takes other objects for the same, and changes with their fields. */
  private static final class Identity extends WeakReference<Object> {
    private final int hash;

    Identity(Object object, @Nullable ReferenceQueue<Object> queue) {
      super(object, queue);
      hash = System.identityHashCode(object);
    }

    @Override
    public boolean equals(@Nullable Object other) {
      Object own = get();
      return other == this || (own != null && other instanceof Identity that && that.refersTo(own));
    }

    @Override
    public int hashCode() {
      return hash;
    }
  }

  private final Map<Identity, Raise> raises = new ConcurrentHashMap<>();
  private final ReferenceQueue<Object> collected = new ReferenceQueue<>();

  public void add(Object object, long version, Place place, SessionTransaction transaction) {
    dropCollected();
    Raise raise = new Raise(version, place);
    Raise earlier = raises.put(new Identity(object, collected), raise);
    if (transaction.isOpen()) {
      transaction.undoAtRollback(
          new UndoLog.Change(object) {
            @Override
            protected void undo(@Nullable Object alive) {
              // Another transaction may have raised it since.
              if (alive != null) {
                raises.compute(
                    new Identity(alive, collected),
                    (key, latest) -> latest == null || latest.equals(raise) ? earlier : latest);
              }
            }
          });
    }
  }

  /**
   * Where alone the version that a save of the object expects holds. Null if it is not in doubt.
   */
  public @Nullable Place of(Object object, long expected) {
    if (raises.isEmpty()) {
      return null;
    }
    dropCollected();
    Identity key = new Identity(object, null);
    Raise known = raises.get(key);
    // A higher version does not end the doubt, since a rollback may take it back.
    if (known != null && expected < known.version) {
      raises.remove(key);
    }
    return known != null && expected == known.version ? known.place : null;
  }

  private void dropCollected() {
    for (Reference<?> gone = collected.poll(); gone != null; gone = collected.poll()) {
      raises.remove(gone);
    }
  }
}
