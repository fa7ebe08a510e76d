package io.github.mybatisidempotent.spring.internal.lock;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;

/**
 * A fair lock for each name in this process. An entry lasts only while a call holds or awaits it.
 */
final class LocalLocks {
  private static final class Entry {
    /** Not a ReentrantLock, because JTA may end a transaction on another thread. */
    final Semaphore turn = new Semaphore(1, true);

    /** Changed only inside the map's compute. */
    int users;
  }

  private final Map<String, Entry> entries = new ConcurrentHashMap<>();

  boolean acquire(String name, long waitNanos) throws InterruptedException {
    Entry entry =
        entries.compute(
            name,
            (key, present) -> {
              Entry joined = present == null ? new Entry() : present;
              joined.users++;
              return joined;
            });
    boolean acquired = false;
    try {
      acquired =
          waitNanos == 0 ? entry.turn.tryAcquire() : entry.turn.tryAcquire(waitNanos, NANOSECONDS);
      return acquired;
    } finally {
      if (!acquired) {
        leave(name);
      }
    }
  }

  void release(String name) {
    requireNonNull(entries.get(name)).turn.release();
    leave(name);
  }

  int size() {
    return entries.size();
  }

  private void leave(String name) {
    entries.computeIfPresent(name, (key, entry) -> --entry.users == 0 ? null : entry);
  }
}
