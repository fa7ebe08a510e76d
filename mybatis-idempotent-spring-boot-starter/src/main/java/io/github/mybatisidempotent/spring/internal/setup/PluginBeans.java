package io.github.mybatisidempotent.spring.internal.setup;

import io.github.mybatisidempotent.DedupKeys;
import io.github.mybatisidempotent.spring.internal.metrics.Metrics;
import io.github.mybatisidempotent.spring.internal.metrics.MetricsBeans;
import io.github.mybatisidempotent.spring.internal.tables.ScheduledPurge;
import org.apache.ibatis.session.SqlSessionFactory;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.aop.Advisor;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;

/** The beans that install and serve the plugin. */
@Configuration(proxyBeanMethods = false)
public final class PluginBeans {
  private PluginBeans() {}

  // Takes no bean by type: making one this early would hide it from the other post-processors.
  @Bean
  static PluginInstaller idempotentPluginInstaller(
      Environment environment, ConfigurableListableBeanFactory beans) {
    return new PluginInstaller(
        IdempotentProperties.of(environment),
        beans,
        beans.getBean(MetricsBeans.METRICS, Metrics.class));
  }

  @Bean
  static StartupCheck idempotentStartupCheck(
      PluginInstaller installer, ConfigurableListableBeanFactory beans) {
    return new StartupCheck(installer, beans);
  }

  @Bean
  static ScheduledPurge idempotentScheduledPurge(PluginInstaller installer, Metrics metrics) {
    IdempotentProperties.Purge purge = installer.properties.purge();
    return new ScheduledPurge(installer::tables, metrics, purge.enabled(), purge.interval());
  }

  /** Lazy, because the purge takes its existence as a sign that the table is in use. */
  @Bean
  @Lazy
  @ConditionalOnMissingBean
  @Conditional(OneFactory.class)
  static DedupKeys dedupKeys(
      SqlSessionFactory factory,
      ObjectProvider<SqlSessionTemplate> templates,
      PluginInstaller installer) {
    installer.install(factory.getConfiguration());
    // A transaction has one executor type, so use the template that the mappers use.
    SqlSessionTemplate shared = templates.getIfUnique();
    return DedupKeys.of(
        shared != null && shared.getConfiguration().equals(factory.getConfiguration())
            ? shared
            : new SqlSessionTemplate(factory));
  }

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  @ConditionalOnClass(name = MyBatisPlusExceptions.WRAPPER)
  static Advisor idempotentMyBatisPlusAdvisor() {
    return MyBatisPlusExceptions.advisor();
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.boot.actuate.endpoint.annotation.Endpoint")
  static class Actuator {
    @Bean
    CoverageEndpoint idempotentCoverageEndpoint(ConfigurableListableBeanFactory beans) {
      return new CoverageEndpoint(beans);
    }
  }
}
