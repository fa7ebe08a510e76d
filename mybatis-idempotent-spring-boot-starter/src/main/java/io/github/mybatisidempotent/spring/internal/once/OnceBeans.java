package io.github.mybatisidempotent.spring.internal.once;

import io.github.mybatisidempotent.spring.internal.advice.OuterAdvisor;
import io.github.mybatisidempotent.spring.internal.advice.ProxyCheck;
import io.github.mybatisidempotent.spring.internal.advice.ProxyRegistrar;
import org.springframework.aop.Advisor;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Role;

/** The advisors behind {@code @Idempotent}. */
@Configuration(proxyBeanMethods = false)
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
@Import(ProxyRegistrar.class)
public final class OnceBeans {
  private OnceBeans() {}

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static OnceMethods idempotentOnceMethods(ConfigurableListableBeanFactory beans) {
    return new OnceMethods(beans);
  }

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static ProxyCheck idempotentOnceProxyCheck(ConfigurableListableBeanFactory beans) {
    return new ProxyCheck("idempotentOnceMethods", beans);
  }

  @Bean
  static SmartInitializingSingleton idempotentOnceCheck(OnceMethods methods) {
    return methods::checkAll;
  }

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static InnermostAdvice idempotentInnermostAdvice(ConfigurableListableBeanFactory beans) {
    return new InnermostAdvice(beans);
  }

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static Advisor idempotentAnswerAdvisor(OnceMethods methods) {
    return new OuterAdvisor(
        OuterAdvisor.Position.ANSWER, methods, call -> methods.of(call).exchange().around(call));
  }

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static Advisor idempotentKeyRaceAdvisor(OnceMethods methods) {
    return new OuterAdvisor(
        OuterAdvisor.Position.KEY_RACE, methods, call -> OnceInterceptor.outside(call, methods));
  }

  /** Registered after the retry's inner half and before the lock's, and so nested between them. */
  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static Advisor idempotentOnceAdvisor(OnceMethods methods) {
    return new DefaultPointcutAdvisor(methods, new OnceInterceptor());
  }
}
