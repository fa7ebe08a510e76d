package io.github.mybatisidempotent.spring.internal.setup;

import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.internal.dedup.DedupTable;
import io.github.mybatisidempotent.internal.plugin.Plans;
import io.github.mybatisidempotent.spring.internal.failure.SetupException;
import io.github.mybatisidempotent.spring.internal.metrics.Metrics;
import io.github.mybatisidempotent.spring.internal.tables.PluginTables;
import io.github.mybatisidempotent.spring.internal.transaction.SpringFramework;
import io.github.mybatisidempotent.spring.internal.transaction.TransactionTracker;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactory;
import org.mybatis.spring.support.SqlSessionDaoSupport;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.PriorityOrdered;
import org.springframework.transaction.PlatformTransactionManager;

/**
 * Gives the plugin to each MyBatis configuration that a bean leads to, before that bean is handed
 * to any other. It runs ahead of ordinary post-processors, whose dependencies may include mappers.
 */
final class PluginInstaller implements BeanPostProcessor, PriorityOrdered {
  final IdempotentProperties properties;
  final StrayAnnotations strays = new StrayAnnotations(this::isMapper);

  final MapperBeans mappers;
  private final ListableBeanFactory beans;
  private final Metrics metrics;
  private final TransactionTracker transactions;
  private final Map<Configuration, PluginTables> installed = new LinkedHashMap<>();

  PluginInstaller(
      IdempotentProperties properties, ConfigurableListableBeanFactory beans, Metrics metrics) {
    this.mappers = mappersOf(beans);
    this.beans = beans;
    this.metrics = metrics;
    this.properties = properties;
    this.transactions = new TransactionTracker(beans);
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
      if (bean instanceof SqlSessionDaoSupport mapper && bean instanceof FactoryBean) {
        // tk.mybatis's factory bean writes its providers' SQL in this step, which may be repeated.
        if (Plans.of(configuration).addInheritedStatements()) {
          mapper.afterPropertiesSet();
        }
        mappers.makeThoseLike(name);
      }
    }
    strays.checkBean(bean);
    return bean instanceof PlatformTransactionManager manager ? transactions.follow(manager) : bean;
  }

  MapperBeans mappersOf(ConfigurableListableBeanFactory context) {
    return new MapperBeans(context, this::needsAllMappers);
  }

  synchronized PluginTables install(Configuration configuration) {
    return installed.computeIfAbsent(configuration, this::addPlugin);
  }

  /** Whether any configuration has, or may have, a guarded table. */
  boolean guardsTables() {
    return tables().stream().anyMatch(tables -> Plans.of(tables.configuration()).guardsTables());
  }

  synchronized List<PluginTables> tables() {
    return List.copyOf(installed.values());
  }

  private boolean needsAllMappers() {
    return properties.versionedEntities()
        || !properties.versionIgnored().isEmpty()
        || tables().stream()
            .map(tables -> Plans.of(tables.configuration()).settings())
            .anyMatch(settings -> settings.entities() || !settings.ignored().isEmpty());
  }

  private boolean isMapper(Class<?> type) {
    Predicate<Configuration> knows =
        configuration ->
            configuration.getMapperRegistry().getMappers().stream()
                .anyMatch(type::isAssignableFrom);
    // The second look makes lazy factories, and finds those of a parent context.
    return tables().stream().map(PluginTables::configuration).anyMatch(knows)
        || beans.getBeanProvider(SqlSessionFactory.class).stream()
            .map(SqlSessionFactory::getConfiguration)
            .anyMatch(knows);
  }

  private PluginTables addPlugin(Configuration configuration) {
    String configured = properties.dedupTable();
    if (!MyBatisBeans.hasPlugin(configuration)) {
      configuration.addInterceptor(
          IdempotentInterceptor.builder()
              .dedupTable(Objects.requireNonNullElse(configured, DedupTable.DEFAULT_NAME))
              .build());
    }
    Plans plans = Plans.of(configuration);
    if (configured != null && !configured.equals(plans.shared.dedupTable)) {
      throw new SetupException(
          "mybatis-idempotent.dedup-table is "
              + configured
              + ", but the application registered an IdempotentInterceptor whose table is "
              + plans.shared.dedupTable
              + ".",
          "Name the same table in both places, or remove one of them.",
          null);
    }
    plans.declare(properties.tables());
    plans.shared.useFramework(new SpringFramework(configuration, transactions, metrics));
    return new PluginTables(configuration, properties.initializeSchema());
  }
}
