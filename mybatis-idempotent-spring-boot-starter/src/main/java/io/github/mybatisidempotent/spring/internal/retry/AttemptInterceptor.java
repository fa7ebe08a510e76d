package io.github.mybatisidempotent.spring.internal.retry;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.spring.internal.transaction.GivenTransaction;
import io.github.mybatisidempotent.spring.internal.transaction.OutsideWrites;
import io.github.mybatisidempotent.spring.internal.transaction.RoutedAttempt;
import io.github.mybatisidempotent.spring.internal.transaction.Transactions;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;

/**
 * The inner half of {@code @RetryOnStale}: gives an attempt a transaction if the method has none,
 * and notes whether the transaction committed.
 */
final class AttemptInterceptor implements MethodInterceptor {
  private static final String OUTCOME = Outcome.class.getName();

  /** Whether any of an attempt's work is committed. */
  static final class Outcome implements TransactionSynchronization {
    private boolean committed;

    boolean committed() {
      return committed;
    }

    @Override
    public void afterCompletion(int status) {
      committed |= status == STATUS_COMMITTED;
    }
  }

  private final RetryMethods methods;
  private final BeanFactory beans;

  AttemptInterceptor(RetryMethods methods, BeanFactory beans) {
    this.methods = methods;
    this.beans = beans;
  }

  /** Asks for the outcome of the call's next attempt. */
  static Outcome watch(ProxyMethodInvocation call) {
    Outcome outcome = new Outcome();
    call.setUserAttribute(OUTCOME, outcome);
    return outcome;
  }

  @Override
  @SuppressWarnings("NullAway") // It does not see that a Body may return null.
  public @Nullable Object invoke(MethodInvocation call) throws Throwable {
    if (!(((ProxyMethodInvocation) call).getUserAttribute(OUTCOME) instanceof Outcome outcome)) {
      return call.proceed(); // In the caller's transaction.
    }
    RetryMethods.Retried method = methods.of(call);
    if (method.transaction() != null || method.dsPropagation() != null || Transactions.isActive()) {
      return proceed(call, outcome);
    }
    return GivenTransaction.run(
        manager(method), null, method.name(), () -> proceedWatched(call, outcome, method));
  }

  /** In the transaction that the attempt was given, which may not cover all that it writes. */
  private static @Nullable Object proceedWatched(
      MethodInvocation call, Outcome outcome, RetryMethods.Retried method) throws Throwable {
    OutsideWrites outside = new OutsideWrites(() -> outcome.committed = true);
    // Under a router's own transaction, Spring holds no connections for the attempt.
    boolean held = !RoutedAttempt.isCurrent();
    if (Transactions.canRegister()) {
      Transactions.register(outside);
    }
    try {
      Object result = proceed(call, outcome);
      outcome.committed |= held && outside.mayHaveMissedOne(); // The commit may yet fail.
      return result;
    } catch (Throwable e) {
      if (!outcome.committed && held && outside.mayHaveMissedOne()) {
        outcome.committed = true;
        explain(e, method);
      }
      throw e;
    }
  }

  private static void explain(Throwable failure, RetryMethods.Retried method) {
    if (failure instanceof StaleVersionException) {
      failure.addSuppressed(
          new InvalidGuardException(
              method.name()
                  + " was not retried: it used a data source outside its transaction, as with JdbcTemplate, and may have written there."
                  + " Add @Transactional to have that work repeated."));
    }
  }

  private static @Nullable Object proceed(MethodInvocation call, Outcome outcome) throws Throwable {
    if (Transactions.canRegister()) {
      Transactions.register(outcome);
    }
    return call.proceed();
  }

  private PlatformTransactionManager manager(RetryMethods.Retried method) {
    PlatformTransactionManager manager =
        beans.getBeanProvider(PlatformTransactionManager.class).getIfUnique();
    if (manager == null) {
      throw new InvalidGuardException(
          method.name()
              + ": @RetryOnStale needs a transaction to undo a failed attempt, and there is no single transaction manager. Add @Transactional, and name the manager in it.");
    }
    return manager;
  }
}
