package io.github.mybatisidempotent.spring.internal.metrics;

import io.micrometer.core.instrument.MeterRegistry;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;

/** The counters, and their link to Micrometer where the application has it. */
@Configuration(proxyBeanMethods = false)
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
public final class MetricsBeans {
  /** For a post-processor, where a look-up by type would make factory beans too early. */
  public static final String METRICS = "idempotentCounters";

  private MetricsBeans() {}

  @Bean(METRICS)
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static Metrics idempotentCounters() {
    return new Metrics();
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "io.micrometer.core.instrument.MeterRegistry")
  static class Micrometer {
    @Bean
    SmartInitializingSingleton idempotentMetrics(
        Metrics metrics, ObjectProvider<MeterRegistry> registries) {
      return () ->
          registries.ifUnique(registry -> metrics.sendTo(new MicrometerCounters(registry)));
    }
  }
}
