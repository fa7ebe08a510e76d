package io.github.mybatisidempotent.spring;

import io.github.mybatisidempotent.KeyReusedException;
import io.github.mybatisidempotent.RequestInProgressException;
import io.github.mybatisidempotent.internal.plugin.KeyRace;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.concurrent.TimeUnit;

/**
 * Runs a bean's method once for each key, and gives a resend the first call's result.
 *
 * <p>The key, the method's writes and its result commit together. The method joins its caller's
 * transaction, or is given one. Any exception, checked or not, undoes its writes and frees the key.
 * The method runs inside all other advice, so security checks apply to a resend too.
 *
 * <p>The result is stored by the declared return type, as {@link ResultCodecs} says. That needs the
 * dedup table's columns for results, unless the method is {@code void}.
 *
 * <pre>{@code
 * @Idempotent(scope = "pay", key = "#callback.tradeNo", fingerprint = "#callback.amount")
 * public Receipt onPaid(Callback callback) { ... }
 * }</pre>
 *
 * <p>On a Spring MVC handler, the key defaults to the {@code Idempotency-Key} header. A resend gets
 * the first status, headers and body, with {@code Idempotent-Replayed: true} and without cookies. A
 * handler needs an {@link #owner} or {@link #publicKeys}, and the columns for results.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Idempotent {
  /** Names the operation, in at most 255 bytes. It is stored: a new scope forgets every key. */
  String scope();

  /**
   * One SpEL expression for each part of the key, such as {@code "#order.requestId"}. No part may
   * be null or empty. A handler that gives none takes the {@code Idempotency-Key} header.
   */
  String[] key() default {};

  /**
   * SpEL expressions for the request's content. A known key that comes with other values here is a
   * {@link KeyReusedException}. Only a digest is stored. For a handler, the default is the
   * request's method, path, parameters and body.
   */
  String[] fingerprint() default {};

  /**
   * A SpEL expression for the user or tenant whose key it is. Its value is the first part of the
   * key, so one owner is never given another's result. A null or empty value is refused. Without an
   * owner, all callers share the keys.
   */
  String owner() default "";

  /**
   * Says that a handler needs no {@link #owner}, because whoever may call it may see the answer for
   * any key.
   */
  boolean publicKeys() default false;

  /** A SpEL expression for the value that shards the written rows, and so the key. */
  String shardBy() default "";

  /** How long after its first use a key is free again, and its result gone. 0 means never. */
  long ttl() default 0;

  /** The unit of {@link #ttl}. */
  TimeUnit ttlUnit() default TimeUnit.SECONDS;

  /**
   * How long a call waits for an earlier one with its key, before it throws {@link
   * RequestInProgressException}. From 1 to 86,400.
   */
  int waitSeconds() default KeyRace.DEFAULT_WAIT_SECONDS;
}
