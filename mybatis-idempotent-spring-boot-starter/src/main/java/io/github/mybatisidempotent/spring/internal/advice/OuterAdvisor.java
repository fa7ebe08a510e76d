package io.github.mybatisidempotent.spring.internal.advice;

import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.Pointcut;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.core.PriorityOrdered;

/** Advice that runs outside every advisor that is merely ordered, the transaction's included. */
public final class OuterAdvisor extends DefaultPointcutAdvisor implements PriorityOrdered {
  private static final long serialVersionUID = 1L;

  /** From the outside in. To go outside one of them, be PriorityOrdered with a lower order. */
  public enum Position {
    /** Outside the lock, so that a handler's answer is sent only if nothing else has failed. */
    ANSWER(-150),
    /** Outside the retry, so that all attempts share one lock and one token. */
    LOCK_AND_TOKEN(-100),
    /** Outside the retry, so that all attempts share one key and one fingerprint. */
    KEY_RACE(-50),
    RETRY(0);

    private final int order;

    Position(int order) {
      this.order = order;
    }
  }

  public OuterAdvisor(Position position, Pointcut methods, MethodInterceptor advice) {
    super(methods, advice);
    setOrder(position.order);
  }
}
