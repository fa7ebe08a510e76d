package io.github.mybatisidempotent.spring.internal.retry;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.StaleRetry;
import io.github.mybatisidempotent.internal.transaction.Framework;
import io.github.mybatisidempotent.internal.transaction.TurnHints;
import io.github.mybatisidempotent.internal.version.Retry;
import io.github.mybatisidempotent.spring.internal.metrics.Metrics;
import io.github.mybatisidempotent.spring.internal.transaction.Transactions;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;

/** The outer half of {@code @RetryOnStale}: decides whether another attempt is safe. */
final class RetryInterceptor implements MethodInterceptor {
  /** Carries a final failure past {@link StaleRetry}, which would try again if it were thrown. */
  private record Result(@Nullable Object value, @Nullable Throwable failure) {}

  private final RetryMethods methods;
  private final Metrics metrics;
  private final TurnHints hints = new TurnHints();

  RetryInterceptor(RetryMethods methods, Metrics metrics) {
    this.methods = methods;
    this.metrics = metrics;
  }

  @Override
  public @Nullable Object invoke(MethodInvocation call) throws Throwable {
    RetryMethods.Retried method = methods.of(call);
    if (Transactions.isActive() && !method.leavesCallersTransaction()) {
      return call.proceed();
    }
    Result result =
        method.policy().call(number -> attempt((ProxyMethodInvocation) call, method, number));
    if (result.failure != null) {
      throw result.failure;
    }
    return result.value;
  }

  private Result attempt(ProxyMethodInvocation call, RetryMethods.Retried method, int number)
      throws Throwable {
    if (number > 1) {
      metrics.add(Framework.Event.RETRY, method.name(), 1);
    } else {
      requireNonNull(Retry.current())
          .beforeMethod(hints, call.getMethod(), call.getArguments(), Transactions.isActive());
    }
    AttemptInterceptor.Outcome outcome = AttemptInterceptor.watch(call);
    try {
      return new Result(call.invocableClone().proceed(), null);
    } catch (Throwable e) {
      // Under a no-rollback rule, or from a callback after the commit, the work has been applied.
      if (outcome.committed()) {
        return new Result(null, e);
      }
      throw e;
    }
  }
}
