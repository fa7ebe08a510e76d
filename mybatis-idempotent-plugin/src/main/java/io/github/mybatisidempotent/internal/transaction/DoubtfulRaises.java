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
   */
  public record Place(Database database, String table, String searchPath, Routing.Node part) {}

  /** The first and the latest such version that an object got. A rollback may bring back any. */
  private record Raises(long first, long latest, Place place) {}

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

  private final Map<Identity, Raises> raises = new ConcurrentHashMap<>();
  private final ReferenceQueue<Object> collected = new ReferenceQueue<>();

  public void add(Object object, long version, Place place) {
    dropCollected();
    raises.merge(
        new Identity(object, collected),
        new Raises(version, version, place),
        (earlier, next) ->
            earlier.place.equals(place)
                ? new Raises(earlier.first, Math.max(earlier.latest, version), place)
                : next);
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
    Raises known = raises.get(key);
    if (known != null && expected < known.first) {
      raises.remove(key);
      return null;
    }
    return known != null && expected <= known.latest ? known.place : null;
  }

  private void dropCollected() {
    for (Reference<?> gone = collected.poll(); gone != null; gone = collected.poll()) {
      raises.remove(gone);
    }
  }
}
