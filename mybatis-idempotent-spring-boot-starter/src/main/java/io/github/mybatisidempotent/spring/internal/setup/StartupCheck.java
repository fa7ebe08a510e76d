package io.github.mybatisidempotent.spring.internal.setup;

import io.github.mybatisidempotent.VersionCoverage;
import io.github.mybatisidempotent.internal.plugin.Plans;
import io.github.mybatisidempotent.internal.table.TableSettings;
import io.github.mybatisidempotent.spring.internal.advice.AnnotatedMethods;
import io.github.mybatisidempotent.spring.internal.advice.BeanTypes;
import io.github.mybatisidempotent.spring.internal.failure.SetupException;
import io.github.mybatisidempotent.spring.internal.tables.DeclaredTables;
import io.github.mybatisidempotent.spring.internal.tables.PluginTables;
import java.lang.reflect.Method;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactory;
import org.mybatis.spring.SqlSessionFactoryBean;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextRefreshedEvent;

/**
 * Stops start-up at a wrong annotation or a missing table. It runs once all other singletons exist,
 * so migrations have run, and before the web server or any listener takes work.
 */
final class StartupCheck
    implements SmartInitializingSingleton, ApplicationListener<ContextRefreshedEvent> {
  private static final Log LOG = LogFactory.getLog(VersionCoverage.class);

  private final PluginInstaller installer;
  private final ConfigurableListableBeanFactory beans;

  StartupCheck(PluginInstaller installer, ConfigurableListableBeanFactory beans) {
    this.installer = installer;
    this.beans = beans;
  }

  @Override
  public void afterSingletonsInstantiated() {
    installer.mappers.makeTheRest();
    checkUnmadeBeans();
    catchUp(beans);
    if (installer.guardsTables()) {
      installer.mappers.makeAll();
    }
    installer.strays.mappersAreKnown();
    for (PluginTables tables : installer.tables()) {
      Plans.of(tables.configuration()).checkMappers();
      tables.configuration().getMapperRegistry().getMappers().forEach(this::requireBeanIfAdvised);
      tables.create();
    }
    if (installer.properties.checkTable()) {
      installer.tables().forEach(PluginTables::check);
      DeclaredTables.check(installer.tables());
    }
    DeclaredTables.checkIgnored(installer.tables());
    for (PluginTables tables : installer.tables()) {
      VersionCoverage.of(tables.configuration())
          .tables()
          .forEach(table -> LOG.info("Guarded table " + table));
    }
  }

  /** A child context inherits no post-processor. */
  @Override
  public void onApplicationEvent(ContextRefreshedEvent event) {
    ConfigurableListableBeanFactory child = BeanTypes.childWithout(StartupCheck.class, event);
    if (child != null) {
      checkChild(child);
    }
  }

  private void checkChild(ConfigurableListableBeanFactory child) {
    // Whether each had a plugin, if it has started without the plugin or the declared tables.
    Map<Configuration, Boolean> unprepared = new LinkedHashMap<>();
    for (SqlSessionFactory factory :
        child.getBeansOfType(SqlSessionFactory.class, false, false).values()) {
      Configuration configuration = factory.getConfiguration();
      boolean hadPlugin = MyBatisBeans.hasPlugin(configuration);
      TableSettings own = hadPlugin ? Plans.of(configuration).settings() : null;
      if (own == null || !own.equals(own.and(installer.properties.tables()))) {
        unprepared.put(configuration, hadPlugin);
      }
      installer.install(configuration);
    }
    MapperBeans mappers = installer.mappersOf(child);
    mappers.makeTheRest();
    catchUp(child);
    if (installer.guardsTables()) {
      mappers.makeAll();
      catchUp(child);
    }
    unprepared.forEach(
        (configuration, hadPlugin) -> {
          Plans plans = Plans.of(configuration);
          // A write by statement id leaves no trace.
          if (plans.guardsTables()) {
            refuse("A guarded table may have been written");
          }
          if (!hadPlugin) {
            plans.annotatedMethodsCalled().forEach(method -> refuse(method + " was called"));
          }
        });
  }

  private static void refuse(String problem) {
    throw new SetupException(
        problem
            + " while a child context started, before its factory had the plugin and its settings, so nothing protected that.",
        "Give that context auto-configuration, or add an IdempotentInterceptor with the parent's table settings to its factory.",
        null);
  }

  /** Lazy, prototype and scoped beans, and what factory beans have yet to make. */
  private void checkUnmadeBeans() {
    BeanTypes.declared(beans)
        .forEach(
            (name, type) -> {
              if (!installer.strays.hasAnnotations(type)) {
                return;
              }
              // Only the object tells a mapper or a mock from any other.
              if (beans.isSingleton(name)) {
                installer.strays.checkBean(beans.getBean(name));
              } else if (!type.isInterface()) {
                installer.strays.checkClass(type);
              }
            });
  }

  /** Spring's advice is only on beans, and not on what {@code getMapper} returns. */
  private void requireBeanIfAdvised(Class<?> mapper) {
    for (AnnotatedMethods<?> methods :
        beans.getBeansOfType(AnnotatedMethods.class, false, false).values()) {
      List<Method> advised = methods.in(mapper);
      if (!advised.isEmpty()
          && BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, mapper).length == 0) {
        throw new SetupException(
            methods.describe(advised.get(0))
                + " would do nothing, because that mapper is not a Spring bean.",
            "Make it a bean, with @Mapper or @MapperScan, and inject it.",
            null);
      }
    }
  }

  /** No post-processor sees a singleton that was registered ready-made, or made before it. */
  private void catchUp(ConfigurableListableBeanFactory factory) {
    for (String name : factory.getSingletonNames()) {
      Object bean = factory.getSingleton(name);
      if (bean != null) {
        installer.postProcessAfterInitialization(
            bean instanceof SqlSessionFactoryBean ? factory.getBean(name) : bean, name);
      }
    }
  }
}
