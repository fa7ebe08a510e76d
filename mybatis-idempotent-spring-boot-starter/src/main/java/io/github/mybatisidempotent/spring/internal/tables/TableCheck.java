package io.github.mybatisidempotent.spring.internal.tables;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.plugin.Plans;
import io.github.mybatisidempotent.spring.internal.failure.SetupException;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Stops start-up where a mapper method needs a table that is missing, or cannot be relied on. */
final class TableCheck {
  private static final Log LOG = LogFactory.getLog(TableCheck.class);
  private static final String OPT_OUT =
      " If those methods never run on this database, set mybatis-idempotent.check-table=false.";

  private interface Check {
    void run() throws SQLException;
  }

  private TableCheck() {}

  static void run(Plans plans, Set<KeyDatabase> databases) {
    for (KeyDatabase database : plans.hasAnnotatedMethods() ? databases : Set.<KeyDatabase>of()) {
      try {
        database.connect(
            plans,
            (upkeep, connection) -> {
              // Not the URL, which may hold a password.
              String where = " in the database " + connection.getCatalog();
              checkOwn(
                  plans.shared.dedupTable + where, plans.dedupMethods(), upkeep::checkDedupTable);
              checkOwn(
                  plans.shared.lockTable() + where, plans.lockMethods(), upkeep::checkLockTable);
              List<String> faults = upkeep.faultsOfWrittenTables(databases.size() == 1);
              if (!faults.isEmpty()) {
                throw new SetupException(
                    "These mapper methods cannot be protected"
                        + where
                        + ":\n  - "
                        + String.join("\n  - ", faults),
                    "Change the tables as each line says." + OPT_OUT,
                    null);
              }
            });
      } catch (SQLException e) {
        LOG.warn(
            "Could not reach a database to check "
                + plans.shared.dedupTable
                + " and the other tables in it. The first call will check them",
            e);
      }
    }
  }

  private static void checkOwn(String table, List<String> methods, Check check) {
    try {
      if (!methods.isEmpty()) {
        check.run();
      }
    } catch (InvalidGuardException | SQLException e) {
      throw new SetupException(
          "These mapper methods need the table "
              + table
              + ":\n  - "
              + String.join("\n  - ", methods)
              + "\n"
              + e.getMessage(),
          "Add the plugin's DDL to your migrations, or set mybatis-idempotent.initialize-schema=always."
              + OPT_OUT,
          e);
    }
  }
}
