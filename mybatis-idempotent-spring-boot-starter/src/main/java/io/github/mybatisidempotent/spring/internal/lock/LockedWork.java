package io.github.mybatisidempotent.spring.internal.lock;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.spring.KeyLockedException;
import io.github.mybatisidempotent.spring.internal.transaction.Snapshots;
import io.github.mybatisidempotent.spring.internal.transaction.Transactions;
import java.sql.SQLTransactionRollbackException;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The work under one hold of a lock, and whether a transaction can see all the work before it.
 *
 * <p>Under REPEATABLE READ a transaction keeps the snapshot of its first read. If that is older
 * than the last holder's commit, the method would read an old row and write over the new one. So
 * holders leave the time at which their work ended, and a transaction that may be older is turned
 * away.
 */
final class LockedWork {
  /** Stands for a start that was not seen. */
  private static final long LONG_AGO = Duration.ofDays(3650).toNanos();

  private final LockName name;
  private final SharedLocks.@Nullable Lease lease;
  private final LocalHistory history;
  private final Snapshots snapshots;
  private final long takenAt = System.nanoTime();
  private final boolean takenInTransaction = Transactions.isActive();

  private volatile boolean started;
  private volatile boolean lastsUntilRelease;
  private volatile @Nullable Long endedAt;

  LockedWork(
      LockName name, SharedLocks.@Nullable Lease lease, LocalHistory history, Snapshots snapshots) {
    this.name = name;
    this.lease = lease;
    this.history = history;
    this.snapshots = snapshots;
  }

  /** Throws if the current transaction might not see what was done under this lock. */
  void requireFreshSnapshot(String method) {
    snapshots
        .current()
        .forEach(
            (holder, snapshot) -> {
              Long notBefore = snapshot.notBefore();
              // An unknown start is asked about first: the answer may date the snapshot for later
              // locks.
              boolean stale =
                  notBefore == null
                      ? snapshot.mayBeTaken(holder)
                          && mayHaveWorkSince(takenInTransaction ? takenAt - LONG_AGO : takenAt)
                      : mayHaveWorkSince(notBefore) && snapshot.mayBeTaken(holder);
              if (stale) {
                holder.setRollbackOnly();
                throw notBefore == null ? unknownAge(method) : tooOld(method);
              }
            });
  }

  /** {@code untilRelease}: some of the work may commit after {@link #end}, with a caller. */
  void start(boolean untilRelease) {
    lastsUntilRelease |= untilRelease;
    if (!started && lease != null) {
      lease.startWork();
    }
    started = true;
  }

  /** Call when the work's transaction has ended, or when work with none returns. */
  void end() {
    endedAt = System.nanoTime();
  }

  /** Leaves the time for later holders, and frees the shared lock. Never throws. */
  void release() {
    long end =
        lastsUntilRelease
            ? System.nanoTime()
            : Objects.requireNonNullElseGet(endedAt, System::nanoTime);
    // A holder that was turned away leaves nothing, or waiters would turn each other away for ever.
    if (started) {
      history.add(name.text(), end);
    }
    if (lease != null) {
      lease.release(end);
    }
  }

  private boolean mayHaveWorkSince(long nanoTime) {
    Long own = endedAt;
    if (own != null) {
      return own - nanoTime >= 0; // Earlier holders' work is older still.
    }
    return !started
        && takenAt - nanoTime > 0
        && (history.mayHaveWorkSince(name.text(), nanoTime)
            || (lease != null && lease.mayHaveWorkElsewhereSince(nanoTime)));
  }

  /** The cause is what a database reports for the same conflict, so every retry knows it. */
  private KeyLockedException tooOld(String method) {
    return new KeyLockedException(
        method
            + ": another transaction has worked under this key of scope '"
            + name.scope()
            + "' since the caller's began, and the caller's snapshot may not show its writes."
            + " The method did not run, and the transaction must roll back. Run it again, as @RetryOnStale on the"
            + " outermost transactional method does, or take the lock before its first statement, or use READ COMMITTED.",
        name.scope(),
        name.key(),
        new SQLTransactionRollbackException("The snapshot is older than the lock", "40001"));
  }

  private static InvalidGuardException unknownAge(String method) {
    return new InvalidGuardException(
        method
            + ": the caller's transaction may have a snapshot that is older than the lock's last holder, and its start was not seen."
            + " Make its transaction manager a bean, use @Transactional in place of Db.tx, or take the lock before its first statement, or use READ COMMITTED.");
  }
}
