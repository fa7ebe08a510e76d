package io.github.mybatisidempotent.spring.internal.lock;

import io.github.mybatisidempotent.spring.RedisUnavailableException;
import org.jspecify.annotations.Nullable;

/** Locks that other processes see. The Redis module provides the bean. */
public interface SharedLocks {
  /** One acquisition. Its methods work on any thread, an interrupted one included. */
  interface Lease {
    /** Whether the lock has been held without a break. Throws if that cannot be found out. */
    boolean isHeld();

    /** Frees the lock if this lease still has it. Never throws. */
    void release();
  }

  /**
   * Returns null if another has the lock for the whole wait.
   *
   * @param caller the method, for messages
   * @throws RedisUnavailableException if the store does not answer
   */
  @Nullable Lease acquire(String caller, String name, long waitNanos) throws InterruptedException;
}
