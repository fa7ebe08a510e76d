package io.github.mybatisidempotent.spring;

import io.github.mybatisidempotent.StaleRetry;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a bean's method again, in a new transaction, after a stale version, a deadlock or a
 * serialization failure. The method must read what it changes, so that each attempt sees the latest
 * version.
 *
 * <p>After a conflict, the callers of one process take turns at the row in place of a pause, and
 * the next attempt locks it before it reads, which keeps other processes out.
 *
 * <p>The retry is outside {@code @Transactional}. A method without that annotation is given a
 * transaction that rolls back on any exception, so that a failed attempt leaves nothing behind.
 *
 * <p>There is no retry if the row is gone or fails the statement's own condition, if the attempt's
 * transaction committed, or inside a caller's transaction, whose snapshot would stay the same. The
 * last failure is thrown as it is.
 *
 * <p>On a class, it applies to the public methods that the class and its subclasses declare.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
public @interface RetryOnStale {
  /** The number of attempts, the first included. */
  int maxAttempts() default StaleRetry.DEFAULT_MAX_ATTEMPTS;

  /** The upper bound of the first pause. Each pause is random, and the bound doubles each time. */
  long firstDelayMillis() default StaleRetry.DEFAULT_FIRST_DELAY_MILLIS;

  /** The upper bound of any pause. */
  long maxDelayMillis() default StaleRetry.DEFAULT_MAX_DELAY_MILLIS;
}
