package io.github.mybatisidempotent.spring.internal.transaction;

import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Keeps a thread's queries out of MyBatis's second-level cache, where any reader may have left an
 * old row. It is bound to the thread as a resource, so it reaches the mappers of every context.
 */
public final class FreshReads {
  private final Thread thread = Thread.currentThread();
  private final AtomicInteger uses = new AtomicInteger();

  private FreshReads() {}

  /** Each call needs one {@link #end}. */
  public static FreshReads begin() {
    FreshReads reads = bound();
    if (reads == null) {
      reads = new FreshReads();
      TransactionSynchronizationManager.bindResource(FreshReads.class, reads);
    }
    reads.uses.incrementAndGet();
    return reads;
  }

  /** JTA may end a transaction, and so call this, on another thread. */
  public void end() {
    if (uses.decrementAndGet() == 0 && thread.equals(Thread.currentThread())) {
      TransactionSynchronizationManager.unbindResourceIfPossible(FreshReads.class);
    }
  }

  static boolean needed() {
    FreshReads reads = bound();
    return reads != null && reads.uses.get() > 0;
  }

  private static @Nullable FreshReads bound() {
    return (FreshReads) TransactionSynchronizationManager.getResource(FreshReads.class);
  }
}
