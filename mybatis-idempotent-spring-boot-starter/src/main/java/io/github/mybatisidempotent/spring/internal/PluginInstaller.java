package io.github.mybatisidempotent.spring.internal;

import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.internal.Guards;
import io.github.mybatisidempotent.internal.dedup.DedupTable;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.ibatis.session.Configuration;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;

/**
 * Gives the plugin to each MyBatis configuration that a bean leads to, before that bean is handed
 * to any other. It runs ahead of ordinary post-processors, whose dependencies may include mappers.
 */
final class PluginInstaller implements BeanPostProcessor, PriorityOrdered {
  final IdempotentProperties properties;
  final Counts counts = new Counts();

  private final Map<Configuration, Installation> installations = new LinkedHashMap<>();

  PluginInstaller(IdempotentProperties properties, ListableBeanFactory beans) {
    this.properties = properties;
  }

  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    Configuration configuration = MyBatisBeans.configurationOf(bean, name);
    if (configuration != null) {
      install(configuration);
    }
    return bean;
  }

  synchronized void install(Configuration configuration) {
    installations.computeIfAbsent(configuration, this::newInstallation);
  }

  synchronized List<Installation> installations() {
    return List.copyOf(installations.values());
  }

  private Installation newInstallation(Configuration configuration) {
    String configured = properties.dedupTable();
    if (!MyBatisBeans.hasPlugin(configuration)) {
      configuration.addInterceptor(
          IdempotentInterceptor.builder()
              .dedupTable(Objects.requireNonNullElse(configured, DedupTable.DEFAULT_NAME))
              .build());
    }
    Guards guards = Guards.of(configuration);
    Installation installation =
        new Installation(
            configuration,
            guards,
            Objects.requireNonNullElse(configured, DedupTable.DEFAULT_NAME),
            properties.initializeSchema());
    if (installation.schema.isPending()) {
      configuration.addInterceptor(installation.schema);
    }
    return installation;
  }
}
