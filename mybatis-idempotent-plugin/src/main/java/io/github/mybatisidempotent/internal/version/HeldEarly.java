package io.github.mybatisidempotent.internal.version;

import io.github.mybatisidempotent.internal.jdk.Timeouts;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Early locks on rows that the attempt has yet to write. The caller's code knows nothing of them,
 * and may wait for another thread or connection that needs one. No database sees that deadlock, so
 * they are held for a limited time.
 */
final class HeldEarly {
  static final int MAX_SECONDS = 5;

  final Object session;
  private final Set<Object> unwritten = new HashSet<>();
  private final CompletableFuture<Boolean> timeUp = new CompletableFuture<>();

  /** Keeps an abort from meeting a commit, or the connection's next user. */
  private final ReentrantLock lock = new ReentrantLock();

  private boolean stopped;
  private boolean aborted;

  HeldEarly(Object session, Connection connection, List<WrittenRow> rows) {
    this.session = session;
    rows.forEach(row -> unwritten.add(row.id()));
    Connection driver = driver(connection);
    Timeouts.unlessDone(timeUp, Duration.ofSeconds(MAX_SECONDS), () -> timeUp.complete(true));
    CompletableFuture<?> unused =
        timeUp.thenAccept(
            late -> {
              if (late) {
                // An abort may block, and the one timer thread must not.
                Thread thread = new Thread(() -> abort(driver), "mybatis-idempotent-early-lock");
                thread.setDaemon(true);
                thread.start();
              }
            });
  }

  /** Returns whether the caller's own writes now hold all the locks. */
  boolean written(WrittenRow row) {
    unwritten.remove(row.id());
    return unwritten.isEmpty();
  }

  /** Lifts the limit. Returns whether it has already cost the connection. */
  boolean stopClock() {
    lock.lock();
    try {
      stopped = true;
      timeUp.complete(false);
      return aborted;
    } finally {
      lock.unlock();
    }
  }

  /** After a rollback from here, the attempt could still commit the rest of its work. */
  private void abort(Connection driver) {
    lock.lock();
    try {
      if (!stopped) {
        driver.abort(Runnable::run);
        aborted = true;
      }
    } catch (SQLException | RuntimeException unsupported) {
      // The database's own lock time-out is all that is left.
    } finally {
      lock.unlock();
    }
  }

  /** Some pools do not pass an abort on. */
  private static Connection driver(Connection connection) {
    try {
      return connection.unwrap(Connection.class);
    } catch (SQLException hidden) {
      return connection;
    }
  }
}
