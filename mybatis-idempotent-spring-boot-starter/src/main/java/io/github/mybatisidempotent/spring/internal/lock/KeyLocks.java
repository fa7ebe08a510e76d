package io.github.mybatisidempotent.spring.internal.lock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.mybatisidempotent.internal.version.Retry;
import io.github.mybatisidempotent.spring.KeyLockedException;
import io.github.mybatisidempotent.spring.internal.transaction.BeforeCommitStep;
import io.github.mybatisidempotent.spring.internal.transaction.FreshReads;
import io.github.mybatisidempotent.spring.internal.transaction.Snapshots;
import io.github.mybatisidempotent.spring.internal.transaction.TransactionHook;
import io.github.mybatisidempotent.spring.internal.transaction.Transactions;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.DefaultTransactionStatus;

/**
 * Hands out locks, and knows which thread has which.
 *
 * <p>A shared lock is taken after the local one. So only one thread of a process waits on Redis for
 * a key, and the threads stay apart even if Redis loses the lock.
 */
final class KeyLocks implements TransactionHook {
  /** A locked call that has not returned, and the one that it was made from. */
  private record Running(HeldLock lock, @Nullable Running outer) {}

  private record Holder(Thread thread, String name) {}

  final EndedTransactions ended = new EndedTransactions();

  private final LocalLocks local = new LocalLocks();
  private final LocalHistory history = new LocalHistory();
  private final Snapshots snapshots = new Snapshots();
  private final Map<Holder, HeldLock> held = new ConcurrentHashMap<>();
  private final Map<Thread, Running> running = new ConcurrentHashMap<>();
  private final Supplier<@Nullable SharedLocks> shared;

  /** An application that has no locks pays nothing for them at each transaction. */
  private final BooleanSupplier inUse;

  KeyLocks(Supplier<@Nullable SharedLocks> shared, BooleanSupplier inUse) {
    this.inUse = inUse;
    this.shared = shared;
  }

  /** Takes the lock for a call, which must end with {@link #exit}. */
  HeldLock enter(String caller, LockAndTokenRules.Lock rule, String key) {
    Holder holder = new Holder(Thread.currentThread(), rule.prefix() + key);
    HeldLock own = held.get(holder);
    HeldLock lock = own != null && own.retain() ? own : acquire(caller, rule, key, holder);
    running.compute(holder.thread, (thread, outer) -> new Running(lock, outer));
    return lock;
  }

  void exit(HeldLock lock) {
    running.computeIfPresent(Thread.currentThread(), (thread, call) -> call.outer);
    lock.release();
  }

  /** A transaction that begins anywhere below a locked method must not commit without the lock. */
  @Override
  public void afterBegin(DefaultTransactionStatus transaction) {
    Transactions.afterBegin(transaction);
    if (inUse.getAsBoolean()) {
      snapshots.afterBegin(transaction);
      ended.afterBegin(transaction);
      keepRunningLocks();
    }
  }

  void keepRunningLocks() {
    for (Running call = running.get(Thread.currentThread()); call != null; call = call.outer) {
      call.lock.keepForTransaction();
    }
  }

  @Override
  public void beforeCommit() {
    if (inUse.getAsBoolean()) {
      BeforeCommitStep.runMissed();
    }
  }

  /** For the tests of leaks: the number of entries for locks that are held or awaited. */
  int size() {
    return local.size() + held.size() + running.size();
  }

  private HeldLock acquire(String caller, LockAndTokenRules.Lock rule, String key, Holder holder) {
    Retry.beforeWaitingForLock();
    HeldLock lock;
    try {
      lock =
          tryAcquire(
              caller,
              new LockName(rule.scope(), key, holder.name),
              holder,
              MILLISECONDS.toNanos(rule.waitMillis()));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new KeyLockedException(
          caller
              + ": the thread was interrupted while it waited for the lock, and the method did not run.",
          rule.scope(),
          key,
          e);
    }
    if (lock == null) {
      throw new KeyLockedException(
          caller
              + ": another call holds this key of scope '"
              + rule.scope()
              + "' after a wait of "
              + rule.waitMillis()
              + " ms, and the method did not run. Try again later, or raise waitMillis.",
          rule.scope(),
          key,
          null);
    }
    held.put(holder, lock);
    return lock;
  }

  private @Nullable HeldLock tryAcquire(String caller, LockName name, Holder holder, long waitNanos)
      throws InterruptedException {
    SharedLocks store = shared.get();
    long start = System.nanoTime();
    if (!local.acquire(holder.name, waitNanos)) {
      return null;
    }
    if (store == null) {
      return hold(caller, name, holder, null);
    }
    HeldLock lock = null;
    try {
      SharedLocks.Lease lease =
          store.acquire(caller, holder.name, waitNanos - (System.nanoTime() - start));
      if (lease != null) {
        lock = hold(caller, name, holder, lease);
      }
      return lock;
    } finally {
      if (lock == null) {
        local.release(holder.name);
      }
    }
  }

  private HeldLock hold(
      String caller, LockName name, Holder holder, SharedLocks.@Nullable Lease lease) {
    LockedWork work = new LockedWork(name, lease, history, snapshots);
    FreshReads reads = FreshReads.begin();
    return new HeldLock(caller, lease, work, () -> free(holder, work, reads));
  }

  private void free(Holder holder, LockedWork work, FreshReads reads) {
    held.remove(holder);
    reads.end();
    try {
      work.release();
    } finally {
      local.release(holder.name);
    }
  }
}
