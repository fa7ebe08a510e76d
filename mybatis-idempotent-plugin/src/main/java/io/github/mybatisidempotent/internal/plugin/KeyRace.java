package io.github.mybatisidempotent.internal.plugin;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.transaction.Backoff;
import io.github.mybatisidempotent.internal.transaction.Transactor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One call's wait for its key, over all the transactions that it takes. A transaction is begun
 * again only if it failed before the work started, so no work is ever repeated here.
 */
public final class KeyRace {
  /** How long a call waits for an earlier one with its key, unless it says otherwise. */
  public static final int DEFAULT_WAIT_SECONDS = 10;

  /** Drivers turn a time-out into milliseconds, and keep them in an int. */
  private static final int MAX_WAIT_SECONDS = 86_400;

  private final long waitNanos;
  private @Nullable Long deadline;
  private boolean lost;
  private @Nullable RuntimeException answer;

  public KeyRace(int waitSeconds) {
    waitNanos = TimeUnit.SECONDS.toNanos(waitSeconds);
  }

  public static int checkWait(int seconds) {
    if (seconds < 1 || seconds > MAX_WAIT_SECONDS) {
      throw new InvalidGuardException(
          "waitSeconds is " + seconds + ". Give a number from 1 to " + MAX_WAIT_SECONDS + ".");
    }
    return seconds;
  }

  /** Runs a body that begins and ends a transaction, until it does not lose the race. */
  public <T extends @Nullable Object, E extends Throwable> T run(Transactor.Body<T, E> body)
      throws E {
    for (int attempt = 1; ; attempt++) {
      lost = false;
      try {
        return body.run();
      } catch (Throwable e) {
        if (answer != null && answer != e) {
          answer.addSuppressed(e);
          throw answer;
        }
        if (!lost || !Backoff.AFTER_LOST_RACE.pause(attempt)) {
          throw e;
        }
      }
    }
  }

  /** Call before each claim. Returns the seconds that it may wait. */
  int enter() {
    lost = false;
    long now = System.nanoTime();
    if (deadline == null) {
      deadline = now + waitNanos;
    }
    return (int) Math.max(1, TimeUnit.NANOSECONDS.toSeconds(deadline - now + 999_999_999));
  }

  /** A later claim, as by a retry of the work, has the whole wait again. */
  void won() {
    deadline = null;
  }

  void lose() {
    lost = true;
  }

  /** Has the call throw this, in place of the failure to roll back a connection that is closed. */
  void endWith(RuntimeException failure) {
    answer = failure;
  }

  boolean isOver() {
    return deadline != null && deadline - System.nanoTime() <= 0;
  }
}
