package io.github.mybatisidempotent.spring.internal;

import io.github.mybatisidempotent.InvalidGuardException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.function.BiConsumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.apache.ibatis.exceptions.PersistenceException;
import org.mybatis.spring.SqlSessionFactoryBean;
import org.mybatis.spring.mapper.MapperFactoryBean;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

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
      installer.installations().forEach(StartupCheck::checkTables);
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

  private static void checkTables(Installation installation) {
    Guards guards = installation.guards;
    checkTable(
        installation,
        guards.dedupTable(),
        guards.dedupMethods(),
        (database, connection) -> database.keys(connection, Host.NONE).checkTable());
    checkTable(
        installation,
        guards.lockTable(),
        guards.lockMethods(),
        (database, connection) ->
            new JdbcTemplate(new SingleConnectionDataSource(connection, true))
                .execute("SELECT slot FROM " + guards.lockTable() + " WHERE 1 = 0"));
  }

  private static void checkTable(
      Installation installation,
      String table,
      List<String> methods,
      BiConsumer<Database, Connection> check) {
    if (methods.isEmpty()) {
      return;
    }
    for (Database database : installation.databases()) {
      try {
        database.connect(
            connection -> {
              // Not the URL, which may hold a password.
              String name = connection.getCatalog();
              try {
                check.accept(database, connection);
              } catch (InvalidGuardException | PersistenceException | DataAccessException e) {
                throw missing(table + " in the database " + name, methods, e);
              }
            });
      } catch (SQLException e) {
        LOG.warn("Could not reach a database to check that it has " + table, e);
      }
    }
  }

  private static SetupException missing(String table, List<String> methods, RuntimeException e) {
    Throwable reason =
        e instanceof InvalidGuardException ? e : NestedExceptionUtils.getMostSpecificCause(e);
    return new SetupException(
        "These mapper methods need the table "
            + table
            + ":\n  - "
            + String.join("\n  - ", methods)
            + "\n"
            + reason.getMessage(),
        "Add the plugin's DDL to your migrations, or set mybatis-idempotent.initialize-schema=always."
            + " If those methods never run on this database, set mybatis-idempotent.check-table=false.",
        e);
  }
}
