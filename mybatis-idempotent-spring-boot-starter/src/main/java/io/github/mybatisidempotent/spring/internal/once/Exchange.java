package io.github.mybatisidempotent.spring.internal.once;

import io.github.mybatisidempotent.ResultCodec;
import io.github.mybatisidempotent.internal.plugin.Once;
import java.util.List;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/**
 * What one kind of method takes as its request, and stores as its answer. Everything else about
 * {@code @Idempotent} is the same for all kinds. Thread-safe.
 */
interface Exchange {
  /** Runs outside all other advice, and so goes on after the commit. */
  default @Nullable Object around(MethodInvocation advice) throws Throwable {
    return advice.proceed();
  }

  /** The parts of the key, after the owner. */
  List<@Nullable Object> key(@Nullable Object[] arguments);

  /** The values of the fingerprint. With none, nothing is compared. */
  List<@Nullable Object> payload(@Nullable Object[] arguments);

  /** For what {@link #run} returns. Null if nothing is stored. */
  @Nullable ResultCodec<Object> codec();

  /** Runs the method, inside its transaction, and returns what is to be stored. */
  @Nullable Object run(MethodInvocation call) throws Throwable;

  /** What the method's caller gets, from what {@link #run} returned now or for an earlier call. */
  @Nullable Object answer(Once.Outcome<Object> outcome, Runnable dropResult);
}
