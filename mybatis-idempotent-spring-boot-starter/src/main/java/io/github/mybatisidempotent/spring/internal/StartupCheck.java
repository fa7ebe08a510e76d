package io.github.mybatisidempotent.spring.internal;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.Host;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.apache.ibatis.exceptions.PersistenceException;
import org.mybatis.spring.SqlSessionFactoryBean;
import org.mybatis.spring.mapper.MapperFactoryBean;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.NestedExceptionUtils;

/**
 * Stops start-up at a wrong annotation or a missing table. It runs once all other singletons exist,
 * so migrations have run, and before the web server or any listener takes work.
 */
final class StartupCheck implements SmartInitializingSingleton {
  private static final Log LOG = LogFactory.getLog(StartupCheck.class);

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
    for (Installation installation : installer.installations()) {
      installation.guards.checkMappers();
      installation.schema.run();
    }
    if (installer.properties.checkTable()) {
      installer.installations().forEach(StartupCheck::checkTable);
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

  private static void checkTable(Installation installation) {
    List<String> methods = installation.guards.dedupMethods();
    if (methods.isEmpty()) {
      return;
    }
    for (Database database : installation.databases()) {
      try {
        database.connect(connection -> checkTable(database, connection, methods));
      } catch (SQLException e) {
        LOG.warn("Could not reach a database to check that it has " + database.table(), e);
      }
    }
  }

  private static void checkTable(Database database, Connection connection, List<String> methods)
      throws SQLException {
    // Not the URL, which may hold a password.
    String name = connection.getCatalog();
    try {
      database.keys(connection, Host.NONE).checkTable();
    } catch (InvalidGuardException | PersistenceException e) {
      Throwable reason =
          e instanceof InvalidGuardException ? e : NestedExceptionUtils.getMostSpecificCause(e);
      throw new SetupException(
          "These mapper methods need the table "
              + database.table()
              + " in the database "
              + name
              + ":\n  - "
              + String.join("\n  - ", methods)
              + "\n"
              + reason.getMessage(),
          "Add the plugin's DDL to your migrations, or set mybatis-idempotent.initialize-schema=always."
              + " If those methods never run on this database, set mybatis-idempotent.check-table=false.",
          e);
    }
  }
}
