package io.github.mybatisidempotent.internal.jdk;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * Limits the time of futures. The stubs of {@code orTimeout} and {@code completeOnTimeout} keep a
 * thread of the common pool asleep for the whole limit, however soon the future completes.
 */
public final class Timeouts {
  private static final ScheduledThreadPoolExecutor TIMER = timer();

  private Timeouts() {}

  /** The action must not block, because all share one thread. */
  public static void unlessDone(CompletableFuture<?> future, Duration limit, Runnable action) {
    if (!future.isDone()) {
      Future<?> pending = TIMER.schedule(action, limit.toMillis(), TimeUnit.MILLISECONDS);
      var unused = future.whenComplete((value, failure) -> pending.cancel(false));
    }
  }

  private static ScheduledThreadPoolExecutor timer() {
    ScheduledThreadPoolExecutor timer =
        new ScheduledThreadPoolExecutor(
            1,
            task -> {
              Thread thread = new Thread(task, "mybatis-idempotent-timer");
              thread.setDaemon(true);
              return thread;
            });
    timer.setRemoveOnCancelPolicy(true);
    // An idle thread would keep an undeployed application's classes loaded.
    timer.setKeepAliveTime(10, TimeUnit.SECONDS);
    timer.allowCoreThreadTimeOut(true);
    return timer;
  }
}
