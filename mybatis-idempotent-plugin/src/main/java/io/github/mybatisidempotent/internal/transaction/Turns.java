package io.github.mybatisidempotent.internal.transaction;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A first-come queue for each row that callers are fighting over. A queue lasts only while someone
 * is in it. A turn spares wasted attempts and protects nothing, so wherever waiting could do harm,
 * the caller goes on without one. Thread-safe.
 */
public final class Turns {
  private static final int MAX_ROWS = 4096;
  private static final int MAX_WAITERS = 10_000;

  /** The holder may be waiting for a lock that a waiter has, which no database would notice. */
  private static final long MAX_HOLD_NANOS = TimeUnit.SECONDS.toNanos(1);

  private static final long MAX_WAIT_NANOS = TimeUnit.SECONDS.toNanos(10);

  /** The first queries of attempts that go on to write one of these rows. */
  public final TurnHints queries = new TurnHints();

  private final Map<Object, Line> lines = new ConcurrentHashMap<>();

  /** Joins the row's queue. Returns null if there is no room. */
  public @Nullable Turn join(Object row) {
    while (lines.size() < MAX_ROWS || lines.containsKey(row)) {
      Line line = lines.computeIfAbsent(row, Line::new);
      line.lock.lock();
      try {
        if (!line.closed) {
          return line.join();
        }
      } finally {
        line.lock.unlock();
      }
    }
    return null;
  }

  private final class Line {
    final Object row;
    final ReentrantLock lock = new ReentrantLock();
    final Deque<Turn> waiting = new ArrayDeque<>();
    final List<Runnable> atClose = new ArrayList<>();
    @Nullable Turn holder;
    long heldSince;
    boolean closed;

    Line(Object row) {
      this.row = row;
    }

    @Nullable Turn join() {
      if (waiting.size() == MAX_WAITERS) {
        return null;
      }
      Turn turn = new Turn(this);
      waiting.add(turn);
      if (holder == null) {
        advance();
      }
      return turn;
    }

    void advance() {
      holder = waiting.poll();
      heldSince = System.nanoTime();
      if (holder != null) {
        holder.wasCalled = true;
        holder.called.signal();
      } else {
        closed = true;
        lines.remove(row);
        atClose.forEach(Runnable::run);
      }
    }
  }

  /** One caller's place in a queue. */
  public static final class Turn {
    private final Line line;
    private final Condition called;
    private boolean wasCalled;

    private Turn(Line line) {
      this.line = line;
      called = line.lock.newCondition();
    }

    public Object row() {
      return line.row;
    }

    /**
     * Returns false, having left the queue, after too long a wait or an interrupt, which stays set.
     */
    public boolean await() {
      line.lock.lock();
      try {
        long start = System.nanoTime();
        for (long now = start; !wasCalled; now = System.nanoTime()) {
          long hold = line.heldSince + MAX_HOLD_NANOS - now;
          boolean next = line.waiting.peek() == this;
          if (next && hold <= 0) {
            line.advance();
          } else if (now - start >= MAX_WAIT_NANOS) {
            leave();
            return false;
          } else {
            long unused = called.awaitNanos(next ? hold : MAX_HOLD_NANOS);
          }
        }
        return true;
      } catch (InterruptedException e) {
        leave();
        Thread.currentThread().interrupt();
        return false;
      } finally {
        line.lock.unlock();
      }
    }

    public void leave() {
      line.lock.lock();
      try {
        if (line.holder == this) {
          line.advance();
        } else {
          line.waiting.remove(this);
        }
      } finally {
        line.lock.unlock();
      }
    }

    /**
     * Runs {@code now} unless the queue is gone, and if it returns true, {@code undo} when it goes.
     */
    void whileQueueLasts(BooleanSupplier now, Runnable undo) {
      line.lock.lock();
      try {
        if (!line.closed && now.getAsBoolean()) {
          line.atClose.add(undo);
        }
      } finally {
        line.lock.unlock();
      }
    }

    /** Another place in the same queue. Null if that is gone or full. */
    @Nullable Turn another() {
      line.lock.lock();
      try {
        return line.closed ? null : line.join();
      } finally {
        line.lock.unlock();
      }
    }
  }
}
