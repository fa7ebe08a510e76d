package io.github.mybatisidempotent.internal.transaction;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** Random pauses under a doubling bound, so that rivals that collided do not collide again. */
public record Backoff(Duration first, Duration max) {
  /** For a transaction that the plugin has opened, and runs again by itself. */
  public static final Backoff AFTER_LOST_RACE =
      new Backoff(Duration.ofMillis(2), Duration.ofMillis(100));

  public Backoff {
    if (first.isNegative() || first.compareTo(max) > 0) {
      throw new IllegalArgumentException(
          "The backoff runs from " + first + " to " + max + ", and needs 0 <= first <= max.");
    }
  }

  /** Waits after the given attempt, counted from 1. Returns false if the thread is interrupted. */
  public boolean pause(int attempt) {
    double bound =
        Math.min(Math.scalb((double) first.toNanos(), attempt - 1), (double) max.toNanos());
    try {
      TimeUnit.NANOSECONDS.sleep((long) (bound * ThreadLocalRandom.current().nextDouble()));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return !Thread.currentThread().isInterrupted();
  }
}
