package io.github.mybatisidempotent.spring.internal.web;

import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.web.servlet.HandlerAdapter;
import org.springframework.web.servlet.HandlerExceptionResolver;

/** What Spring MVC's dispatcher picks up. */
@Configuration(proxyBeanMethods = false)
public final class WebBeans {
  private WebBeans() {}

  @Bean
  static HandlerAdapter idempotentHandlerAdapter() {
    return Servlets.implement(HandlerAdapter.class, new RecordingAdapter());
  }

  @Bean
  @ConditionalOnProperty(name = "mybatis-idempotent.problem-details", matchIfMissing = true)
  static HandlerExceptionResolver idempotentProblemResolver() {
    return Servlets.implement(HandlerExceptionResolver.class, new ProblemResolver());
  }
}
