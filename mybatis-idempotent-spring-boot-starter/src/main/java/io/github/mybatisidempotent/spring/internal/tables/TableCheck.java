package io.github.mybatisidempotent.spring.internal.tables;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.plugin.Plans;
import io.github.mybatisidempotent.internal.plugin.Upkeep;
import io.github.mybatisidempotent.spring.internal.failure.SetupException;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Stops start-up where a method needs a table that is missing, or cannot be relied on. */
final class TableCheck {
  private static final Log LOG = LogFactory.getLog(TableCheck.class);
  private static final String OPT_OUT =
      " If those methods never run on this database, set mybatis-idempotent.check-table=false.";

  private interface Check {
    void run() throws SQLException;
  }

  private TableCheck() {}

  private interface Checks {
    /** {@code where} names the database, for a message. */
    void run(Upkeep upkeep, String where) throws SQLException;
  }

  static void run(Plans plans, Set<KeyDatabase> databases) {
    onEach(
        plans,
        plans.hasAnnotatedMethods() ? databases : Set.of(),
        (upkeep, where) -> {
          checkOwn(
              "mapper",
              plans.shared.dedupTable + where,
              plans.dedupMethods(),
              upkeep::checkDedupTable);
          checkOwn(
              "mapper",
              plans.shared.lockTable() + where,
              plans.lockMethods(),
              upkeep::checkLockTable);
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
  }

  /** {@code storing} are those of the methods that store a result. */
  static void forServices(
      Plans plans, Set<KeyDatabase> databases, List<String> methods, List<String> storing) {
    onEach(
        plans,
        databases,
        (upkeep, where) -> {
          String table = plans.shared.dedupTable + where;
          checkOwn("@Idempotent", table, methods, upkeep::checkDedupTable);
          checkOwn(
              "@Idempotent",
              table + ", with its columns for results",
              storing,
              upkeep::checkResultColumns);
        });
  }

  private static void onEach(Plans plans, Set<KeyDatabase> databases, Checks checks) {
    for (KeyDatabase database : databases) {
      try {
        // Not the URL, which may hold a password.
        database.connect(
            plans,
            (upkeep, connection) ->
                checks.run(upkeep, " in the database " + connection.getCatalog()));
      } catch (SQLException e) {
        LOG.warn(
            "Could not reach a database to check "
                + plans.shared.dedupTable
                + " and the other tables in it. The first call will check them",
            e);
      }
    }
  }

  private static void checkOwn(String kind, String table, List<String> methods, Check check) {
    try {
      if (!methods.isEmpty()) {
        check.run();
      }
    } catch (InvalidGuardException | SQLException e) {
      throw new SetupException(
          "These "
              + kind
              + " methods need the table "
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
