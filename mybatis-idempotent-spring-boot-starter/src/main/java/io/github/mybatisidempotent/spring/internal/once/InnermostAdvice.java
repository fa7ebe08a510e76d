package io.github.mybatisidempotent.spring.internal.once;

import org.aopalliance.aop.Advice;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.SingletonBeanRegistry;

/**
 * Moves other libraries' advice outside that of {@code @Idempotent}, since a replay would pass over
 * anything inside it. No order can say that: the method security of Spring Security 5, for one, has
 * the lowest precedence too.
 */
final class InnermostAdvice implements BeanPostProcessor, SmartInitializingSingleton {
  private static final String OURS = "io.github.mybatisidempotent.spring.internal.";

  private final SingletonBeanRegistry singletons;

  InnermostAdvice(SingletonBeanRegistry singletons) {
    this.singletons = singletons;
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (bean instanceof Advised proxy) {
      reorder(proxy);
    }
    return bean;
  }

  /** A bean in a circle of references got its proxy where no post-processor saw it. */
  @Override
  public void afterSingletonsInstantiated() {
    for (String name : singletons.getSingletonNames()) {
      if (singletons.getSingleton(name) instanceof Advised proxy) {
        reorder(proxy);
      }
    }
  }

  private static void reorder(Advised proxy) {
    Advisor[] advisors = proxy.getAdvisors();
    int ours = -1;
    // A mock of such a proxy has none.
    for (int i = 0; advisors != null && i < advisors.length; i++) {
      Advice advice = advisors[i].getAdvice();
      if (advice instanceof OnceInterceptor) {
        ours = i;
      } else if (ours >= 0 && !advice.getClass().getName().startsWith(OURS)) {
        proxy.removeAdvisor(i);
        proxy.addAdvisor(ours++, advisors[i]);
      }
    }
  }
}
