package io.github.mybatisidempotent.spring.internal;

import org.springframework.aop.Advisor;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.context.annotation.Role;
import org.springframework.core.PriorityOrdered;
import org.springframework.core.type.AnnotationMetadata;

/** The advisors behind {@code @RetryOnStale}. */
@Configuration(proxyBeanMethods = false)
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
@Import(RetryBeans.Proxies.class)
public final class RetryBeans {
  /**
   * The retry advisor's order. It is {@link PriorityOrdered}, so it is outside every advisor that
   * is merely {@link Ordered}, the transaction's included. To go outside it, be PriorityOrdered
   * too.
   */
  public static final int ORDER = 0;

  private RetryBeans() {}

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static RetryMethods idempotentRetryMethods(BeanFactory beans) {
    return new RetryMethods(beans);
  }

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static Advisor idempotentRetryAdvisor(RetryMethods methods, PluginInstaller installer) {
    return new OuterAdvisor(ORDER, methods, new RetryInterceptor(methods, installer.counts));
  }

  /** Has the lowest precedence and is registered late, which puts it inside the transaction. */
  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static Advisor idempotentAttemptAdvisor(RetryMethods methods, BeanFactory beans) {
    return new DefaultPointcutAdvisor(methods, new AttemptInterceptor(methods, beans));
  }

  /** Needs no AspectJ, and gives way to a more capable proxy creator if there is one. */
  static final class Proxies implements ImportBeanDefinitionRegistrar {
    @Override
    public void registerBeanDefinitions(
        AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
      AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
    }
  }
}
