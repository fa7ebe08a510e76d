package io.github.mybatisidempotent.spring.internal.lock;

import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** When work last ended under each of the locks that this process has used most recently. */
final class LocalHistory {
  static final int LIMIT = 65_536;

  /** By a hash of the name, which may be long. Names that collide only cause a needless retry. */
  private final Map<Long, Long> endedAt = new LinkedHashMap<>();

  /** The latest time among the dropped entries, which stands for any name that has none. */
  private @Nullable Long forgotten;

  synchronized void add(String name, long nanoTime) {
    Long hash = hash(name);
    endedAt.put(hash, later(endedAt.remove(hash), nanoTime));
    if (endedAt.size() > LIMIT) {
      Iterator<Long> oldest = endedAt.values().iterator();
      forgotten = later(forgotten, oldest.next());
      oldest.remove();
    }
  }

  synchronized boolean mayHaveWorkSince(String name, long nanoTime) {
    Long last = endedAt.getOrDefault(hash(name), forgotten);
    return last != null && last - nanoTime >= 0;
  }

  private static long later(@Nullable Long one, long other) {
    return one != null && one - other > 0 ? one : other;
  }

  /** FNV-1a. String's own hash code collides on keys as plain as "Aa" and "BB". */
  private static long hash(String name) {
    long hash = 0xcbf29ce484222325L;
    for (int i = 0; i < name.length(); i++) {
      hash = (hash ^ name.charAt(i)) * 0x100000001b3L;
    }
    return hash;
  }
}
