package io.github.mybatisidempotent.spring.internal.tables;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.plugin.Plans;
import io.github.mybatisidempotent.internal.transaction.Framework;
import io.github.mybatisidempotent.spring.internal.failure.SetupException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.apache.ibatis.exceptions.PersistenceException;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** Stops start-up where a mapper method needs a table that is missing. */
final class TableCheck {
  private static final Log LOG = LogFactory.getLog(TableCheck.class);

  private TableCheck() {}

  static void run(Plans plans, Set<KeyDatabase> databases) {
    checkTable(
        databases,
        plans.shared.dedupTable,
        plans.dedupMethods(),
        (database, connection) -> database.keys(connection, Framework.NONE).checkTable());
    checkTable(
        databases,
        plans.shared.lockTable(),
        plans.lockMethods(),
        (database, connection) ->
            new JdbcTemplate(new SingleConnectionDataSource(connection, true))
                .execute("SELECT slot FROM " + plans.shared.lockTable() + " WHERE 1 = 0"));
  }

  private static void checkTable(
      Set<KeyDatabase> databases,
      String table,
      List<String> methods,
      BiConsumer<KeyDatabase, Connection> check) {
    if (methods.isEmpty()) {
      return;
    }
    for (KeyDatabase database : databases) {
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
