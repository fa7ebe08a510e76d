package io.github.mybatisidempotent.spring.internal;

import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.Pointcut;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.core.PriorityOrdered;

/** Advice that runs outside every advisor that is merely ordered, the transaction's included. */
final class OuterAdvisor extends DefaultPointcutAdvisor implements PriorityOrdered {
  private static final long serialVersionUID = 1L;

  OuterAdvisor(int order, Pointcut methods, MethodInterceptor advice) {
    super(methods, advice);
    setOrder(order);
  }
}
