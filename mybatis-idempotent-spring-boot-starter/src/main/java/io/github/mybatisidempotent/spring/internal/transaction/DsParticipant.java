package io.github.mybatisidempotent.spring.internal.transaction;

import io.github.mybatisidempotent.internal.transaction.LocalTransaction;
import java.lang.reflect.Method;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.StaticMethodMatcherPointcut;

/**
 * Stops the commit of a {@link RoutedAttempt} if a {@code @DSTransactional} method that joined it
 * has failed. The library rolls back only its outermost transaction, which without the retry is
 * that method's.
 */
public final class DsParticipant extends StaticMethodMatcherPointcut implements MethodInterceptor {
  @Override
  public boolean matches(Method method, Class<?> type) {
    return DsTransactional.propagation(method, type) != null;
  }

  @Override
  public @Nullable Object invoke(MethodInvocation call) throws Throwable {
    LocalTransaction attempt = RoutedAttempt.current();
    Object target = call.getThis();
    if (attempt == null || target == null || LocalCallbacks.of(attempt).enclosed) {
      return call.proceed();
    }
    Class<?> type = AopUtils.getTargetClass(target);
    String propagation = DsTransactional.propagation(call.getMethod(), type);
    boolean joins = "REQUIRED".equals(propagation) || "MANDATORY".equals(propagation);
    if (!joins && !"NESTED".equals(propagation)) {
      return call.proceed();
    }
    LocalCallbacks state = LocalCallbacks.of(attempt);
    state.enclosed = true;
    try {
      return call.proceed();
    } catch (Exception e) {
      if (joins && DsTransactional.rollsBack(call.getMethod(), type, e)) {
        RollbackMark.set(attempt, e);
      }
      throw e;
    } finally {
      state.enclosed = false;
    }
  }
}
