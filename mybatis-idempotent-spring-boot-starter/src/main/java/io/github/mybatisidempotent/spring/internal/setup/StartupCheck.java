package io.github.mybatisidempotent.spring.internal.setup;

import io.github.mybatisidempotent.internal.plugin.Plans;
import io.github.mybatisidempotent.spring.internal.tables.PluginTables;
import org.mybatis.spring.SqlSessionFactoryBean;
import org.mybatis.spring.mapper.MapperFactoryBean;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * Stops start-up at a wrong annotation or a missing table. It runs once all other singletons exist,
 * so migrations have run, and before the web server or any listener takes work.
 */
final class StartupCheck implements SmartInitializingSingleton {
  private final PluginInstaller installer;
  private final ConfigurableListableBeanFactory beans;

  StartupCheck(PluginInstaller installer, ConfigurableListableBeanFactory beans) {
    this.installer = installer;
    this.beans = beans;
  }

  @Override
  public void afterSingletonsInstantiated() {
    wakeLazyMappers();
    catchUp();
    for (PluginTables tables : installer.tables()) {
      Plans.of(tables.configuration()).checkMappers();
      tables.create();
    }
    if (installer.properties.checkTable()) {
      installer.tables().forEach(PluginTables::check);
    }
  }

  /** A lazy mapper is unknown to MyBatis until it is made. Those without annotations can wait. */
  private void wakeLazyMappers() {
    for (String factoryName : beans.getBeanNamesForType(MapperFactoryBean.class, false, false)) {
      Class<?> mapper = beans.getType(BeanFactoryUtils.transformedBeanName(factoryName));
      if (mapper != null && MyBatisBeans.isAnnotated(mapper)) {
        beans.getBean(factoryName);
      }
    }
  }

  /** No post-processor sees a singleton that was registered ready-made, or made before it. */
  private void catchUp() {
    for (String name : beans.getSingletonNames()) {
      Object bean = beans.getSingleton(name);
      if (bean != null) {
        installer.postProcessAfterInitialization(
            bean instanceof SqlSessionFactoryBean ? beans.getBean(name) : bean, name);
      }
    }
  }
}
