package io.github.mybatisidempotent.spring.internal.retry;

import io.github.mybatisidempotent.spring.internal.advice.OuterAdvisor;
import io.github.mybatisidempotent.spring.internal.advice.ProxyCheck;
import io.github.mybatisidempotent.spring.internal.advice.ProxyRegistrar;
import io.github.mybatisidempotent.spring.internal.metrics.Metrics;
import io.github.mybatisidempotent.spring.internal.transaction.AttemptParticipant;
import io.github.mybatisidempotent.spring.internal.transaction.DsParticipant;
import org.springframework.aop.Advisor;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Role;
import org.springframework.core.Ordered;

/** The advisors behind {@code @RetryOnStale}. */
@Configuration(proxyBeanMethods = false)
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
@Import(ProxyRegistrar.class)
public final class RetryBeans {
  private RetryBeans() {}

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static RetryMethods idempotentRetryMethods(BeanFactory beans) {
    return new RetryMethods(beans);
  }

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static Advisor idempotentRetryAdvisor(RetryMethods methods, Metrics metrics) {
    return new OuterAdvisor(
        OuterAdvisor.Position.RETRY, methods, new RetryInterceptor(methods, metrics));
  }

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static ProxyCheck idempotentRetryProxyCheck(ConfigurableListableBeanFactory beans) {
    return new ProxyCheck("idempotentRetryMethods", beans);
  }

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static Advisor idempotentParticipantAdvisor(BeanFactory beans) {
    AttemptParticipant participant = new AttemptParticipant(beans);
    DefaultPointcutAdvisor advisor = new DefaultPointcutAdvisor(participant, participant);
    // Inside the advice that picks a data source, and outside that of the transaction.
    advisor.setOrder(Ordered.LOWEST_PRECEDENCE - 1);
    return advisor;
  }

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static Advisor idempotentDsParticipantAdvisor() {
    DsParticipant participant = new DsParticipant();
    DefaultPointcutAdvisor advisor = new DefaultPointcutAdvisor(participant, participant);
    advisor.setOrder(Ordered.LOWEST_PRECEDENCE - 1);
    return advisor;
  }

  /** Has the lowest precedence and is registered late, which puts it inside the transaction. */
  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static Advisor idempotentAttemptAdvisor(RetryMethods methods, BeanFactory beans) {
    return new DefaultPointcutAdvisor(methods, new AttemptInterceptor(methods, beans));
  }
}
