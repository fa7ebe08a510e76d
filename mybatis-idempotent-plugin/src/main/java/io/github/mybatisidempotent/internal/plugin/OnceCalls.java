package io.github.mybatisidempotent.internal.plugin;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dedup.Key;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/** What one configuration remembers of the calls of {@link Once}. Thread-safe. */
final class OnceCalls {
  private static final int RECENT = 1 << 16;

  /** The keys that each thread is working under, outermost first. */
  private final Map<Thread, List<Key>> running = new ConcurrentHashMap<>();

  /** Hashes of keys that were done lately. A wrong entry costs only a statement or two. */
  private volatile int @Nullable [] recent;

  /** Returns how many calls this one is nested in, and throws if one of them has its key. */
  int depthOf(Key key, String caller) {
    List<Key> keys = running.getOrDefault(Thread.currentThread(), List.of());
    if (keys.contains(key)) {
      throw new InvalidGuardException(
          caller
              + ": It was called from inside the work for the same key of scope '"
              + key.scope()
              + "', which has no result yet. Give the inner call another scope or key.");
    }
    return keys.size();
  }

  /** Call as the work starts. Each entry needs one {@link #exit}. */
  void enter(Key key) {
    running.computeIfAbsent(Thread.currentThread(), thread -> new ArrayList<>()).add(key);
  }

  void exit() {
    running.computeIfPresent(
        Thread.currentThread(),
        (thread, keys) -> {
          keys.remove(keys.size() - 1);
          return keys.isEmpty() ? null : keys;
        });
  }

  void noteDone(Key key) {
    int[] hashes = recent;
    if (hashes == null) {
      hashes = new int[RECENT];
      recent = hashes;
    }
    int hash = hash(key);
    hashes[hash & (RECENT - 1)] = hash;
  }

  /** Whether a read is likely to find the key. Only the table ever decides. */
  boolean isLikelyDone(Key key) {
    int[] hashes = recent;
    int hash = hash(key);
    return hashes != null && hashes[hash & (RECENT - 1)] == hash;
  }

  /** {@code hashCode} is the same for too many short keys. */
  private static int hash(Key key) {
    CRC32 hash = new CRC32();
    hash.update(key.scopeBytes());
    hash.update(key.bytes());
    return (int) hash.getValue();
  }
}
