package io.github.mybatisidempotent.internal.transaction;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Tells from a method and its arguments that a new call is for a row that has a queue, so that it
 * need not lose an attempt to find out. A hint is learned from a conflict, and goes with its queue.
 * Thread-safe.
 */
public final class TurnHints {
  private static final int MAX_HINTS = 256;

  /** Calls of one method that have these values at these positions. */
  public static final class Hint {
    private final Object method;
    private final Map<Integer, Object> values;
    private final Turns.Turn queue;
    private volatile boolean misleads;
    private volatile boolean confirmed = true;

    private Hint(Object method, Map<Integer, Object> values, Turns.Turn queue) {
      this.method = method;
      this.values = values;
      this.queue = queue;
    }

    public Turns.@Nullable Turn join() {
      return queue.another();
    }

    /**
     * A call that wrote another row, as for another tenant, ends the hint. One that wrote none
     * suspends it.
     */
    public void missed(boolean wroteAnother) {
      confirmed = false;
      if (wroteAnother) {
        misleads = true;
      }
    }

    private boolean fits(List<@Nullable Object> arguments) {
      return values.entrySet().stream()
          .allMatch(
              value ->
                  value.getKey() < arguments.size()
                      && value.getValue().equals(comparable(arguments.get(value.getKey()))));
    }
  }

  private final List<Hint> hints = new CopyOnWriteArrayList<>();

  public boolean isEmpty() {
    return hints.isEmpty();
  }

  /** The arguments are asked for only if the method has a hint. */
  public @Nullable Hint find(Object method, Supplier<List<@Nullable Object>> arguments) {
    List<@Nullable Object> read = null;
    for (Hint hint : hints) {
      if (hint.confirmed && !hint.misleads && hint.method.equals(method)) {
        read = read == null ? arguments.get() : read;
        if (hint.fits(read)) {
          return hint;
        }
      }
    }
    return null;
  }

  /**
   * Takes a call that has met a conflict. It teaches nothing unless its arguments hold the row's
   * key.
   */
  public void learn(
      Object method,
      List<@Nullable Object> arguments,
      List<@Nullable Object> key,
      Turns.Turn turn) {
    List<@Nullable Object> sought =
        key.stream().<@Nullable Object>map(TurnHints::comparable).toList();
    Map<Integer, Object> values = new HashMap<>();
    for (int i = 0; i < arguments.size(); i++) {
      Object value = comparable(arguments.get(i));
      if (value != null && sought.contains(value)) {
        values.put(i, value);
      }
    }
    if (values.values().containsAll(sought)) {
      Hint hint = new Hint(method, values, turn);
      turn.whileQueueLasts(() -> add(hint), () -> hints.remove(hint));
    }
  }

  private boolean add(Hint hint) {
    for (Hint known : hints) {
      if (known.method.equals(hint.method) && known.values.equals(hint.values)) {
        known.confirmed = true;
        known.misleads |= !known.queue.row().equals(hint.queue.row());
        return false;
      }
    }
    return hints.size() < MAX_HINTS && hints.add(hint);
  }

  /** Null for what cannot be a key, so that no code of the caller's objects is run. */
  private static @Nullable Object comparable(@Nullable Object value) {
    if (value instanceof byte[] bytes) {
      return ByteBuffer.wrap(bytes.clone());
    }
    return value instanceof Number || value instanceof String || value instanceof UUID
        ? value.toString()
        : null;
  }
}
