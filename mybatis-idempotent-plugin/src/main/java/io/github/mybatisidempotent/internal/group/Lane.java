package io.github.mybatisidempotent.internal.group;

import io.github.mybatisidempotent.internal.group.Member.State;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The calls of one method for one database. One caller at a time has the turn, and those that
 * arrive meanwhile queue up to be the next group. The callers do all the work themselves.
 * Thread-safe.
 */
final class Lane {
  /** A turn that lasts longer may be waiting for a lock, so the next begins beside it. */
  private static final long PATIENCE = TimeUnit.MILLISECONDS.toNanos(100);

  /** While a lock is held for long, one group after the other would wait for it. */
  private static final long PAUSE = TimeUnit.SECONDS.toNanos(1);

  private static final int MAX_WAITING = 4096;

  /** As many keys as one statement claims. */
  private static final int MAX_GROUP = 500;

  private final LongSupplier clock;
  private final ReentrantLock lock = new ReentrantLock();
  private final Deque<Member> queue = new ArrayDeque<>();

  /** Who has the turn. Null only if nobody waits. */
  private @Nullable Object holder;

  private volatile long turnBegan;
  private volatile long pausedUntil;

  Lane(LongSupplier clock) {
    this.clock = clock;
    pausedUntil = now();
  }

  long now() {
    return clock.getAsLong();
  }

  /** Gives the turn to a call that would have nobody to wait for. */
  boolean tryEnter(Object caller) {
    lock.lock();
    try {
      boolean free = holder == null || (queue.isEmpty() && patienceLeft() <= 0);
      if (free) {
        beginTurn(caller);
      }
      return free;
    } finally {
      lock.unlock();
    }
  }

  /** Passes the turn on, unless the caller has lost it already. */
  void leave(Object caller) {
    Member next = null;
    lock.lock();
    try {
      if (holder == caller) {
        next = promote();
      }
    } finally {
      lock.unlock();
    }
    if (next != null) {
      next.unpark();
    }
  }

  /** Returns when the member has the turn or an outcome. An interrupt stays set. */
  void await(Member member) {
    enqueue(member);
    boolean interrupted = false;
    for (State state = member.state;
        state == State.QUEUED || state == State.TAKEN;
        state = member.state) {
      interrupted |= Thread.interrupted();
      long left = patienceLeft();
      if (state == State.TAKEN) {
        LockSupport.park(this);
      } else if (interrupted || left <= 0) {
        stopWaiting(member, interrupted);
      } else {
        LockSupport.parkNanos(this, left);
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** Moves those that wait into a group, which then has to wake each of them. */
  void takeInto(List<Member> group) {
    lock.lock();
    try {
      while (group.size() < MAX_GROUP && !queue.isEmpty()) {
        group.add(queue.getFirst());
        queue.removeFirst().state = State.TAKEN;
      }
    } finally {
      lock.unlock();
    }
  }

  /** Has calls run alone for a while. */
  void pause() {
    pausedUntil = now() + PAUSE;
  }

  boolean isPaused() {
    return pausedUntil - now() > 0;
  }

  private void enqueue(Member member) {
    lock.lock();
    try {
      if (holder == null) {
        beginTurn(member);
        member.state = State.LEADING;
      } else if (queue.size() < MAX_WAITING) {
        queue.addLast(member);
      } else {
        member.state = State.ALONE;
      }
    } finally {
      lock.unlock();
    }
  }

  private void stopWaiting(Member member, boolean interrupted) {
    Member next = null;
    lock.lock();
    try {
      if (member.state == State.QUEUED && interrupted) {
        queue.remove(member);
        member.state = State.WITHDRAWN;
      } else if (member.state == State.QUEUED && patienceLeft() <= 0) {
        next = promote();
      }
    } finally {
      lock.unlock();
    }
    if (next != null) {
      next.unpark();
    }
  }

  private @Nullable Member promote() {
    Member next = queue.pollFirst();
    beginTurn(next);
    if (next != null) {
      next.state = State.LEADING;
    }
    return next;
  }

  private void beginTurn(@Nullable Object caller) {
    holder = caller;
    turnBegan = now();
  }

  private long patienceLeft() {
    return turnBegan + PATIENCE - now();
  }
}
