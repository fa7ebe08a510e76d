package io.github.mybatisidempotent.redis.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.security.SecureRandom;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.springframework.util.DigestUtils;

/**
 * When work last ended under each recent lock: one sorted set for each scope, scored by Redis's
 * clock in microseconds. This is a stored format, described in docs/reference/locks-and-tokens.md.
 *
 * <p>Only ages cross the wire, so no two machines' clocks are compared.
 */
final class RedisHistory {
  /** Members of one set. Once it is full, its lowest score stands for every lock that it lacks. */
  private static final int LIMIT = 100_000;

  private static final Duration RETENTION = Duration.ofDays(1);

  /** Scores from here up are no times. Each marks one holder's work that has not ended. */
  private static final long WORKING = 1L << 52;

  private static final int MAX_READINGS = 3;

  /** ARGV[1] is the lock's member. ARGV[2] has the same score if this process worked last. */
  private static final String PRELUDE =
      "local limit, working, retention = "
          + LIMIT
          + ", "
          + WORKING
          + ", "
          + RETENTION.toMillis()
          + "\n"
          + """
          local time = redis.call('time')
          local now = time[1] * 1000000 + time[2]
          local last = tonumber(redis.call('zscore', KEYS[1], ARGV[1]))
          local function forgotten()
            if redis.call('zcard', KEYS[1]) < limit then return nil end
            return math.min(now, tonumber(redis.call('zrange', KEYS[1], 0, 0, 'withscores')[2]))
          end
          """;

  private static final String START =
      PRELUDE
          + """
          redis.call('zadd', KEYS[1], ARGV[3], ARGV[1])
          return redis.call('pexpire', KEYS[1], retention)
          """;

  /** It may arrive after the next holder's start, whose mark it must leave. */
  private static final String END =
      PRELUDE
          + """
          if last and last >= working and last ~= tonumber(ARGV[3]) then return 0 end
          local ended = math.max(now - ARGV[4], forgotten() or 0)
          if last and last < working and last >= ended then return 0 end
          redis.call('zadd', KEYS[1], ended, ARGV[1], ended, ARGV[2])
          redis.call('zremrangebyrank', KEYS[1], 0, -limit - 1)
          return redis.call('pexpire', KEYS[1], retention)
          """;

  /** The caller has the lock, so work that is still marked is a dead holder's, and ends now. */
  private static final String AGE =
      PRELUDE
          + """
          if not last then
            last = forgotten()
            if not last then return -1 end
          elseif last >= working then
            last = now
            redis.call('zadd', KEYS[1], now, ARGV[1])
          elseif last == tonumber(redis.call('zscore', KEYS[1], ARGV[2])) then
            return -1
          end
          return math.max(0, now - last)
          """;

  private final Redis redis;
  private final String process = Long.toHexString(new SecureRandom().nextLong());

  RedisHistory(Redis redis) {
    this.redis = redis;
  }

  Entry entry(String lockName) {
    return new Entry(lockName);
  }

  /** One holder's view of one lock's history. */
  final class Entry {
    private final String set;
    private final String member;
    private final long mark = WORKING + ThreadLocalRandom.current().nextLong(WORKING);

    private Entry(String lockName) {
      int colon = lockName.indexOf(':');
      set = redis.prefix + ":history:" + lockName.substring(0, colon);
      member = DigestUtils.md5DigestAsHex(lockName.substring(colon + 1).getBytes(UTF_8));
    }

    CompletableFuture<Long> start() {
      return run(START, 0);
    }

    CompletableFuture<Long> end(long nanoTime) {
      return run(END, NANOSECONDS.toMicros(System.nanoTime() - nanoTime));
    }

    boolean mayHaveWorkElsewhereSince(String caller, long nanoTime) {
      if (System.nanoTime() - nanoTime > RETENTION.toNanos()) {
        return true;
      }
      // Redis reads its clock between the question and the answer. If the outcome depends on
      // when, a quicker answer may settle it.
      for (int reading = 0; reading < MAX_READINGS; reading++) {
        long asked = System.nanoTime();
        long micros = redis.await(caller, run(AGE, 0));
        long age = micros * 999; // In nanoseconds, less a thousandth for clocks that run apart.
        if (micros < 0 || System.nanoTime() - age - nanoTime < 0) {
          return false;
        }
        if (asked - age - nanoTime >= 0) {
          break;
        }
      }
      return true;
    }

    private CompletableFuture<Long> run(String script, long microsAgo) {
      return redis.eval(
          script,
          set,
          member,
          member + ":" + process,
          Long.toString(mark),
          Long.toString(microsAgo));
    }
  }
}
