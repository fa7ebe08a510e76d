package io.github.mybatisidempotent.redis.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.mybatisidempotent.spring.RedisUnavailableException;
import io.github.mybatisidempotent.spring.internal.lock.SharedLocks;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeoutException;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.redisson.api.RLock;

/** Redisson locks, which the client renews while this process lives. */
final class RedisLocks implements SharedLocks {
  private static final Log LOG = LogFactory.getLog(RedisLocks.class);

  /** A waiter hears nothing of a server that has died, so it asks again this often. */
  private static final long LONGEST_WAIT_MILLIS = 1000;

  /** Older releases of Redisson can ask this only by blocking. */
  private static final String IS_HELD = "return redis.call('hexists', KEYS[1], ARGV[1])";

  private final Redis redis;
  private final RedisHistory history;

  RedisLocks(Redis redis) {
    this.redis = redis;
    this.history = new RedisHistory(redis);
  }

  @Override
  public @Nullable Lease acquire(String caller, String name, long waitNanos)
      throws InterruptedException {
    long start = System.nanoTime();
    RLock lock = redis.client(caller).getLock(redis.prefix + ":lock:" + name);
    RedisHistory.Entry entry = history.entry(name);
    while (true) {
      Attempt now = new Attempt(caller, lock, entry);
      if (now.take()) {
        return now;
      }
      long leftMillis = NANOSECONDS.toMillis(waitNanos - (System.nanoTime() - start));
      if (leftMillis <= 0) {
        return null;
      }
      Attempt later = new Attempt(caller, lock, entry);
      if (later.takeWithin(Math.min(leftMillis, LONGEST_WAIT_MILLIS))) {
        return later;
      }
    }
  }

  private final class Attempt implements Lease {
    private final String caller;
    private final RLock lock;
    private final RedisHistory.Entry entry;

    /**
     * Stands in for the thread's id, and is negative so that it equals none. With the real id, a
     * lock that was granted too late would pass for that of the thread's next call.
     */
    private final long owner = ThreadLocalRandom.current().nextLong(Long.MIN_VALUE, 0);

    /** Sent without waiting, and awaited with the next answer that is needed. */
    private volatile @Nullable CompletableFuture<Long> started;

    Attempt(String caller, RLock lock, RedisHistory.Entry entry) {
      this.caller = caller;
      this.lock = lock;
      this.entry = entry;
    }

    boolean take() {
      CompletableFuture<Boolean> answer = Redis.send(() -> lock.tryLockAsync(owner));
      try {
        return redis.await(caller, answer);
      } catch (RedisUnavailableException e) {
        abandon(answer);
        throw e;
      }
    }

    /**
     * Redisson also fails when a short wait ends before it has subscribed to the release. So a
     * failure counts as "not yet", and the next {@link #take} shows whether Redis is down.
     */
    boolean takeWithin(long millis) throws InterruptedException {
      CompletableFuture<Boolean> answer =
          Redis.send(() -> lock.tryLockAsync(millis, -1, MILLISECONDS, owner));
      try {
        return answer.get(millis, MILLISECONDS);
      } catch (TimeoutException e) {
        abandon(answer);
        return false;
      } catch (ExecutionException | CancellationException e) {
        abandon(answer);
        Thread.sleep(Math.min(millis, 50)); // A lasting failure must not make the wait spin.
        return false;
      } catch (InterruptedException e) {
        abandon(answer);
        throw e;
      }
    }

    /** The client would renew a lock that is granted after the caller has gone, for ever. */
    @SuppressWarnings("FutureReturnValueIgnored") // If the unlock fails, the lease runs out.
    private void abandon(CompletableFuture<Boolean> answer) {
      answer.whenCompleteAsync(
          (granted, failure) -> {
            if (failure != null || granted) {
              lock.unlockAsync(owner);
            }
          });
    }

    @Override
    public void startWork() {
      started = entry.start();
    }

    @Override
    public boolean mayHaveWorkElsewhereSince(long nanoTime) {
      return entry.mayHaveWorkElsewhereSince(caller, nanoTime);
    }

    @Override
    public boolean isHeld() {
      CompletableFuture<Boolean> held =
          redis
              .<Long>eval(IS_HELD, lock.getName(), redis.client(caller).getId() + ":" + owner)
              .thenApply(found -> found == 1);
      CompletableFuture<Long> start = started;
      return redis.await(
          caller, start == null ? held : start.thenCombine(held, (marked, yes) -> yes));
    }

    @Override
    public void release(long workEndedAt) {
      // Side by side: until the end is noted, the next holder takes the work to have ended just
      // now.
      CompletableFuture<?> ended = endWork(workEndedAt);
      try {
        redis.await(
            caller, CompletableFuture.allOf(ended, Redis.send(() -> lock.unlockAsync(owner))));
      } catch (RedisUnavailableException e) {
        // Redisson stops renewing whether or not the unlock went through.
        LOG.warn(
            caller + ": the lock was lost, or could not be released and will expire by itself.",
            e.getCause());
      }
    }

    private CompletableFuture<?> endWork(long endedAt) {
      CompletableFuture<Long> start = started;
      if (start == null) {
        return CompletableFuture.completedFuture(null);
      }
      // A mark that arrives this late may replace a later holder's time.
      boolean late = !start.isDone();
      return start.thenCompose(marked -> entry.end(late ? System.nanoTime() : endedAt));
    }
  }
}
