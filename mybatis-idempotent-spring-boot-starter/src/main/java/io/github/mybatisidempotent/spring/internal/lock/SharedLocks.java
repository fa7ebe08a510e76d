package io.github.mybatisidempotent.spring.internal.lock;

import io.github.mybatisidempotent.spring.RedisUnavailableException;
import org.jspecify.annotations.Nullable;

/** Locks that other processes see. The Redis module provides the bean. */
public interface SharedLocks {
  /** One acquisition. Its methods work on any thread, an interrupted one included. */
  interface Lease {
    /** Whether the lock has been held without a break. Throws if that cannot be found out. */
    boolean isHeld();

    /** Notes that work has begun, so that later holders know of it even if this process dies. */
    void startWork();

    /**
     * Whether another process's work under this lock may have ended after that {@link
     * System#nanoTime}. Call before {@link #startWork}. Throws if that cannot be found out.
     */
    boolean mayHaveWorkElsewhereSince(long nanoTime);

    /**
     * Frees the lock if this lease still has it. Never throws.
     *
     * @param workEndedAt the {@link System#nanoTime} at which the work ended, if any was started
     */
    void release(long workEndedAt);
  }

  /**
   * Returns null if another has the lock for the whole wait.
   *
   * @param caller the method, for messages
   * @param name the scope, a colon and the key; the scope holds no colon
   * @throws RedisUnavailableException if the store does not answer
   */
  @Nullable Lease acquire(String caller, String name, long waitNanos) throws InterruptedException;
}
