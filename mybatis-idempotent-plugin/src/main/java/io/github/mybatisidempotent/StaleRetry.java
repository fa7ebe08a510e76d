package io.github.mybatisidempotent;

import io.github.mybatisidempotent.internal.dialect.Dialects;
import io.github.mybatisidempotent.internal.jdbc.Causes;
import io.github.mybatisidempotent.internal.transaction.Backoff;
import io.github.mybatisidempotent.internal.transaction.EarlierFailures;
import io.github.mybatisidempotent.internal.transaction.LocalTransaction;
import io.github.mybatisidempotent.internal.version.Retry;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.jspecify.annotations.Nullable;

/**
 * Runs a read-change-write again, in a new transaction, after a stale version, a deadlock or a
 * serialization failure. It gives up at once if the row is gone or fails the method's own
 * condition, and as soon as one version of a row has failed twice. The last failure has the earlier
 * ones as suppressed exceptions. Immutable and thread-safe.
 *
 * <p>After a conflict, the callers of one process take turns at the row, and the next attempt locks
 * it before it reads, which keeps other processes out.
 *
 * <pre>{@code
 * StaleRetry.defaults().inTransaction(factory, session -> {
 *   AccountMapper accounts = session.getMapper(AccountMapper.class);
 *   Account account = accounts.find(id);
 *   account.add(20);
 *   return accounts.save(account);
 * });
 * }</pre>
 */
public final class StaleRetry {
  /** The default number of attempts, the first included. */
  public static final int DEFAULT_MAX_ATTEMPTS = 30;

  /** The default upper bound of the first pause. */
  public static final long DEFAULT_FIRST_DELAY_MILLIS = 20;

  /** The default upper bound of any pause. */
  public static final long DEFAULT_MAX_DELAY_MILLIS = 250;

  private final int maxAttempts;
  private final Backoff backoff;

  private StaleRetry(int maxAttempts, Backoff backoff) {
    this.maxAttempts = maxAttempts;
    this.backoff = backoff;
  }

  /** Returns the default policy. */
  public static StaleRetry defaults() {
    return new StaleRetry(
        DEFAULT_MAX_ATTEMPTS,
        new Backoff(
            Duration.ofMillis(DEFAULT_FIRST_DELAY_MILLIS),
            Duration.ofMillis(DEFAULT_MAX_DELAY_MILLIS)));
  }

  /**
   * Returns this policy with another number of attempts, the first included.
   *
   * @throws IllegalArgumentException if it is less than 1
   */
  public StaleRetry maxAttempts(int attempts) {
    if (attempts < 1) {
      throw new IllegalArgumentException(
          "maxAttempts is " + attempts + ", and must be at least 1.");
    }
    return new StaleRetry(attempts, backoff);
  }

  /**
   * Returns this policy with other pauses. Each is random, below a bound that starts at {@code
   * first} and doubles up to {@code max}. A caller that waits for its turn at a row does not pause.
   *
   * @throws IllegalArgumentException unless {@code 0 <= first <= max}
   */
  public StaleRetry backoff(Duration first, Duration max) {
    return new StaleRetry(maxAttempts, new Backoff(first, max));
  }

  /**
   * Gives each attempt a new session, and commits it if the work returns.
   *
   * @throws InvalidGuardException if Spring, MyBatis-Flex, dynamic-datasource or a container ends
   *     the factory's transactions, so that a failed attempt could not be rolled back
   */
  public <T extends @Nullable Object> T inTransaction(
      SqlSessionFactory factory, Function<SqlSession, T> work) {
    if (!(factory.getConfiguration().getEnvironment().getTransactionFactory()
            instanceof JdbcTransactionFactory)
        || LocalTransaction.current() != null) {
      throw new InvalidGuardException(
          "StaleRetry.inTransaction: This factory's sessions do not end their own transactions, so a failed attempt would stay written."
              + " Use @RetryOnStale, or StaleRetry.call around your own transaction.");
    }
    return call(
        attempt -> {
          try (SqlSession session = factory.openSession(false)) {
            T result = work.apply(session);
            session.commit(true);
            return result;
          }
        });
  }

  /**
   * Runs work that begins and ends its own transaction. The last failure is thrown as it is, also
   * when the thread is interrupted.
   */
  public <T extends @Nullable Object, E extends Throwable> T call(Attempt<T, E> work) throws E {
    EarlierFailures earlier = new EarlierFailures();
    try (Retry retry = Retry.begin(backoff)) {
      int uncounted = 0;
      for (int attempt = 1; ; attempt++) {
        try {
          return work.run(attempt);
        } catch (Throwable e) {
          if (retry.failedByEarlyLock()) {
            uncounted++;
            continue;
          }
          if (attempt - uncounted == maxAttempts
              || !canPassLater(e)
              || repeatsAVersion(e, earlier)
              || !retry.awaitNextAttempt(attempt)) {
            earlier.addTo(e);
            throw e;
          }
          earlier.add(e);
        }
      }
    }
  }

  private static boolean canPassLater(Throwable failure) {
    StaleVersionException stale = Causes.find(failure, StaleVersionException.class);
    if (stale != null) {
      return stale.conflicts().stream()
          .allMatch(conflict -> conflict.reason() != StaleVersionException.Reason.GONE);
    }
    SQLException sql = Causes.find(failure, SQLException.class);
    return sql != null && Dialects.classifyAny(sql).lostARace();
  }

  /** A row's version never comes back, so this one was not read anew: it may be the client's. */
  private static boolean repeatsAVersion(Throwable failure, EarlierFailures earlier) {
    Set<List<Long>> failed =
        earlier.all().stream().flatMap(StaleRetry::failedVersions).collect(Collectors.toSet());
    return failedVersions(failure).anyMatch(failed::contains);
  }

  private static Stream<List<Long>> failedVersions(Throwable failure) {
    StaleVersionException stale = Causes.find(failure, StaleVersionException.class);
    return stale == null
        ? Stream.empty()
        : stale.conflicts().stream()
            .filter(
                conflict ->
                    conflict.rowHash() != 0
                        && conflict.reason() == StaleVersionException.Reason.CHANGED)
            .map(conflict -> List.of(conflict.rowHash(), conflict.expectedVersion()));
  }

  /**
   * One try at the work.
   *
   * @param <T> its result
   * @param <E> what it throws
   */
  @FunctionalInterface
  public interface Attempt<T extends @Nullable Object, E extends Throwable> {
    /** Does the work; {@code attempt} counts from 1. */
    T run(int attempt) throws E;
  }
}
