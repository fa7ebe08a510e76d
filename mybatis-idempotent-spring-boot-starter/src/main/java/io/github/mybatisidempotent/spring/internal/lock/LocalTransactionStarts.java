package io.github.mybatisidempotent.spring.internal.lock;

import io.github.mybatisidempotent.internal.transaction.LocalLibrary;
import io.github.mybatisidempotent.spring.RetryOnStale;
import io.github.mybatisidempotent.spring.internal.transaction.DsTransactional;
import io.github.mybatisidempotent.spring.internal.transaction.Transactions;
import java.lang.reflect.Method;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.core.annotation.AnnotatedElementUtils;

/** Tells the locks of the transactions that begin at an annotation, but not through a manager. */
final class LocalTransactionStarts extends StaticMethodMatcherPointcut
    implements MethodInterceptor {
  private final KeyLocks locks;

  LocalTransactionStarts(KeyLocks locks) {
    this.locks = locks;
  }

  @Override
  public boolean matches(Method method, Class<?> type) {
    return !LocalLibrary.PRESENT.isEmpty()
        && (DsTransactional.propagation(method, type) != null
            || AnnotatedElementUtils.hasAnnotation(
                AopUtils.getMostSpecificMethod(method, type), RetryOnStale.class)
            || AnnotatedElementUtils.hasAnnotation(type, RetryOnStale.class));
  }

  @Override
  public @Nullable Object invoke(MethodInvocation call) throws Throwable {
    // Asking has the transaction followed, and so dates the snapshots of its connections.
    if (Transactions.local() != null) {
      locks.keepRunningLocks();
    }
    return call.proceed();
  }
}
