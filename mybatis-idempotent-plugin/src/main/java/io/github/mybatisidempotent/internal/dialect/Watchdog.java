package io.github.mybatisidempotent.internal.dialect;

import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/**
 * Cancels statements that run past their time, as a query time-out of PostgreSQL's driver does.
 * That one wakes a thread for every statement, which makes a short transaction 4% slower. This one
 * looks a few times a second, and has a thread only while it is in use.
 */
final class Watchdog {
  private static final long LOOK_EVERY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final int IDLE_LOOKS = 20;

  private record Running(PreparedStatement statement, long deadline) {}

  private final Map<LockWait, Running> running = new ConcurrentHashMap<>();
  private final AtomicBoolean awake = new AtomicBoolean();
  private volatile boolean used;

  /** Its statements run one after another. */
  LockWait limit(int seconds) {
    return new LockWait() {
      @Override
      public void limit(PreparedStatement statement) {
        running.put(
            this, new Running(statement, System.nanoTime() + TimeUnit.SECONDS.toNanos(seconds)));
        used = true;
        wake();
      }

      @Override
      public void close() {
        running.remove(this);
      }
    };
  }

  private void wake() {
    if (!awake.get() && awake.compareAndSet(false, true)) {
      Thread thread = new Thread(this::watch, "mybatis-idempotent-watchdog");
      thread.setDaemon(true);
      try {
        thread.start();
      } catch (OutOfMemoryError noThreads) {
        awake.set(false);
        throw noThreads;
      }
    }
  }

  private void watch() {
    try {
      for (int idle = 0; idle < IDLE_LOOKS; idle++) {
        Thread.interrupted(); // Callers rely on it, and a set flag would end each pause at once.
        LockSupport.parkNanos(LOOK_EVERY_NANOS);
        running.forEach(this::cancelIfLate);
        if (used || !running.isEmpty()) {
          used = false;
          idle = 0;
        }
      }
    } finally {
      awake.set(false);
      if (!running.isEmpty()) {
        wake();
      }
    }
  }

  /** It tries again each second, since the driver cancels only a statement that has been sent. */
  private void cancelIfLate(LockWait wait, Running late) {
    long now = System.nanoTime();
    if (now - late.deadline >= 0
        && running.replace(
            wait, late, new Running(late.statement, now + TimeUnit.SECONDS.toNanos(1)))) {
      try {
        late.statement.cancel();
      } catch (SQLException | RuntimeException endedMeanwhile) {
        // A pool's statement refuses this once it is closed.
      }
    }
  }
}
