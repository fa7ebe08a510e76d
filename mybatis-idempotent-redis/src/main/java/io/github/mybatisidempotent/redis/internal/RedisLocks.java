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

  private final Redis redis;

  RedisLocks(Redis redis) {
    this.redis = redis;
  }

  @Override
  public @Nullable Lease acquire(String caller, String name, long waitNanos)
      throws InterruptedException {
    long start = System.nanoTime();
    RLock lock = redis.client.getLock(redis.prefix + ":lock:" + name);
    while (true) {
      Attempt now = new Attempt(caller, lock);
      if (now.take()) {
        return now;
      }
      long leftMillis = NANOSECONDS.toMillis(waitNanos - (System.nanoTime() - start));
      if (leftMillis <= 0) {
        return null;
      }
      Attempt later = new Attempt(caller, lock);
      if (later.takeWithin(Math.min(leftMillis, LONGEST_WAIT_MILLIS))) {
        return later;
      }
    }
  }

  private final class Attempt implements Lease {
    private final String caller;
    private final RLock lock;

    /**
     * Stands in for the thread's id, and is negative so that it equals none. With the real id, a
     * lock that was granted too late would pass for that of the thread's next call.
     */
    private final long owner = ThreadLocalRandom.current().nextLong(Long.MIN_VALUE, 0);

    Attempt(String caller, RLock lock) {
      this.caller = caller;
      this.lock = lock;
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
    public boolean isHeld() {
      return redis.call(caller, () -> lock.isHeldByThreadAsync(owner));
    }

    @Override
    public void release() {
      try {
        redis.call(caller, () -> lock.unlockAsync(owner));
      } catch (RedisUnavailableException e) {
        // Redisson stops renewing whether or not the unlock went through.
        LOG.warn(
            caller + ": the lock was lost, or could not be released and will expire by itself.",
            e.getCause());
      }
    }
  }
}
