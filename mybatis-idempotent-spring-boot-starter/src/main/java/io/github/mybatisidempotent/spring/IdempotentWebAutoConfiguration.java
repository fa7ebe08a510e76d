package io.github.mybatisidempotent.spring;

import io.github.mybatisidempotent.spring.internal.web.WebBeans;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/**
 * Lets Spring MVC handlers have {@code @Idempotent}, and answers our exceptions with problem
 * details.
 */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "org.springframework.web.servlet.DispatcherServlet")
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
@Import(WebBeans.class)
public final class IdempotentWebAutoConfiguration {
  IdempotentWebAutoConfiguration() {}
}
