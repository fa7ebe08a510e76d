package io.github.mybatisidempotent.spring.internal.lock;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.transaction.LocalTransaction;
import io.github.mybatisidempotent.spring.KeyLockLostException;
import io.github.mybatisidempotent.spring.RedisUnavailableException;
import io.github.mybatisidempotent.spring.internal.transaction.BeforeCommitStep;
import io.github.mybatisidempotent.spring.internal.transaction.Transactions;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;

/** A lock that one thread has. It is freed when its calls and their transactions have all ended. */
final class HeldLock {
  /**
   * The order of the last check before a commit. Only a token's callback and the release follow.
   */
  static final int CHECK_ORDER = TransactionSynchronization.LOWEST_PRECEDENCE - 2;

  private final String caller;
  private final SharedLocks.@Nullable Lease lease;
  private final LockedWork work;
  private final Runnable free;
  private final AtomicInteger uses = new AtomicInteger(1);

  /** The transactions that keep the lock, innermost first. */
  private volatile @Nullable HoldingTransaction holding;

  /** The open transaction that has worked under the lock. */
  private volatile @Nullable WorkingTransaction working;

  HeldLock(String caller, SharedLocks.@Nullable Lease lease, LockedWork work, Runnable free) {
    this.caller = caller;
    this.lease = lease;
    this.work = work;
    this.free = free;
  }

  /** Whether this thread has a transaction that takes callbacks. It may have ended. */
  static boolean inTransaction() {
    return Transactions.canRegister();
  }

  /** Adds a use, unless the lock has been freed. */
  boolean retain() {
    return uses.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
  }

  void release() {
    if (uses.decrementAndGet() == 0) {
      free.run();
    }
  }

  /** Keeps the lock until the current transaction has ended, and has it checked before a commit. */
  void keepForTransaction() {
    HoldingTransaction current = holding;
    if (inTransaction()
        && (current == null || current.isSuspended() || current.ending)
        && retain()) {
      HoldingTransaction added = new HoldingTransaction(current);
      holding = added;
      Transactions.register(added);
      if (lease != null) {
        Transactions.register(new CommitCheck());
      }
    }
  }

  /** Called inside the method's transaction, if it has one, just before the method runs. */
  void startWork(String method, boolean inTransaction, boolean inAnother) {
    WorkingTransaction current = working;
    if (current != null && current.isSuspended()) {
      throw new InvalidGuardException(
          method
              + ": this thread holds the lock for a transaction that it has suspended, whose writes this call could not see."
              + " Join that transaction, in place of REQUIRES_NEW or NOT_SUPPORTED, or call after it has ended.");
    }
    if (inTransaction) {
      keepForTransaction();
    }
    if (current == null && inTransaction) {
      work.requireFreshSnapshot(method);
      WorkingTransaction added = new WorkingTransaction();
      working = added;
      Transactions.register(added);
    }
    work.start(inAnother);
  }

  /** Called when the method has returned or thrown. */
  void endWork() {
    if (working == null) {
      work.end();
    }
  }

  /** Throws unless the lock has been held without a break. */
  void check(boolean beforeCommit) {
    RuntimeException failure = null;
    try {
      if (lease == null || lease.isHeld()) {
        return;
      }
    } catch (RedisUnavailableException e) {
      failure = e;
    }
    throw new KeyLockLostException(
        caller
            + (failure == null
                ? ": Redis no longer has this call's lock"
                : ": Redis did not confirm this call's lock")
            + ", so another call may have run beside it. "
            + (beforeCommit
                ? "The transaction is rolled back; try again."
                : "The method has no transaction, so what it wrote stays; add @Transactional to have it undone, with REQUIRES_NEW in a callback after a commit."),
        beforeCommit,
        failure);
  }

  private abstract static class Suspendable implements TransactionSynchronization {
    private final @Nullable LocalTransaction local = Transactions.local();
    private boolean suspended;

    boolean isSuspended() {
      return suspended || local != Transactions.local();
    }

    @Override
    public void suspend() {
      suspended = true;
    }

    @Override
    public void resume() {
      suspended = false;
    }
  }

  private final class HoldingTransaction extends Suspendable {
    private final @Nullable HoldingTransaction outer;
    private boolean ending;

    HoldingTransaction(@Nullable HoldingTransaction outer) {
      this.outer = outer;
    }

    /** From here on, a callback may begin a transaction without suspending this one. */
    @Override
    public void beforeCompletion() {
      ending = true;
    }

    @Override
    public void afterCompletion(int status) {
      holding = outer;
      release();
    }
  }

  private final class WorkingTransaction extends Suspendable {
    /** First, so that other callbacks may take the lock again in a new transaction. */
    @Override
    public int getOrder() {
      return HIGHEST_PRECEDENCE;
    }

    @Override
    public void afterCommit() {
      working = null;
    }

    @Override
    public void afterCompletion(int status) {
      work.end();
      working = null;
    }
  }

  private final class CommitCheck extends BeforeCommitStep {
    @Override
    public int getOrder() {
      return CHECK_ORDER;
    }

    @Override
    protected void run() {
      check(true);
    }
  }
}
