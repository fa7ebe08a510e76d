package io.github.mybatisidempotent.spring.internal.tables;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.table.GuardedTable;
import io.github.mybatisidempotent.internal.table.GuardedTables;
import io.github.mybatisidempotent.spring.internal.failure.SetupException;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Stops start-up where a setting names a table or a statement that is not there. The settings hold
 * for all of an application's factories and databases, and one of them is enough.
 */
public final class DeclaredTables {
  private static final Log LOG = LogFactory.getLog(DeclaredTables.class);

  private DeclaredTables() {}

  public static void check(List<PluginTables> configurations) {
    Set<GuardedTable> missing = new LinkedHashSet<>();
    Set<GuardedTable> found = new HashSet<>();
    boolean reachedAll = true;
    for (PluginTables configuration : configurations) {
      List<GuardedTable> required = configuration.plans.survey().tables.required();
      Set<KeyDatabase> databases = required.isEmpty() ? Set.of() : configuration.databases();
      missing.addAll(required);
      for (KeyDatabase database : databases) {
        try {
          database.connect(
              configuration.plans,
              (upkeep, connection) -> {
                for (GuardedTable table : required) {
                  if (upkeep.has(table)) {
                    found.add(table);
                  }
                }
              });
        } catch (InvalidGuardException e) {
          throw new SetupException(
              String.valueOf(e.getMessage()), "Change the table or its declaration.", e);
        } catch (SQLException e) {
          reachedAll = false;
          LOG.warn("Could not reach a database to check the versioned tables in it", e);
          if (configurations.size() == 1 && databases.size() == 1) {
            configuration.plans.checkTablesAtFirstStatement();
          }
        }
      }
    }
    missing.removeAll(found);
    if (reachedAll && !missing.isEmpty()) {
      throw new SetupException(
          missing.stream().map(GuardedTables::missing).collect(Collectors.joining("\n")),
          "Correct mybatis-idempotent.versioned-tables or the entity, or create the table.",
          null);
    }
  }

  public static void checkIgnored(List<PluginTables> configurations) {
    for (PluginTables configuration : configurations) {
      for (String id : configuration.plans.settings().ignored()) {
        // MyBatis also knows a statement by the last part of its id.
        if (configurations.stream()
            .map(PluginTables::configuration)
            .noneMatch(each -> id.contains(".") && each.hasStatement(id, false))) {
          throw new SetupException(
              "mybatis-idempotent.version-ignored has " + id + ", and no statement has that id.",
              "Write the namespace, a dot and the statement's own id.",
              null);
        }
      }
    }
  }
}
