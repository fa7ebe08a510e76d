package io.github.mybatisidempotent.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Lets one call per key run at a time. Another call throws {@link KeyLockedException}, at once or
 * after {@link #waitMillis}.
 *
 * <p>The lock is taken outside {@code @Transactional} and {@link RetryOnStale}, and is held until
 * the transaction has ended, the caller's included. It covers this process, or with {@code
 * mybatis-idempotent-redis} every process that uses the same Redis.
 *
 * <p>The holding thread may enter again, unless it has suspended the transaction that worked under
 * the lock. A call through {@code this} would pass no proxy, so start-up refuses it.
 *
 * <p>Under REPEATABLE READ, a caller's transaction may have a snapshot that is older than the last
 * holder's writes. The call then throws {@link KeyLockedException} and that transaction rolls back.
 * {@link RetryOnStale} on the caller runs it again.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface KeyLocked {
  /**
   * One SpEL expression for each part of the key, such as {@code "#order.id"} or {@code "#p0"}.
   * Parts are compared as text, and none may be null or blank.
   */
  String[] key();

  /** Methods with the same scope share their locks. By default each method has its own scope. */
  String scope() default "";

  /** How long to wait for the lock. By default a call does not wait. */
  long waitMillis() default 0;
}
