package io.github.mybatisidempotent.internal.plugin;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dedup.DedupTable;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.shard.ShardCheck;
import io.github.mybatisidempotent.internal.sql.Statements;
import io.github.mybatisidempotent.internal.sql.UnsafeSqlException;
import io.github.mybatisidempotent.internal.table.GuardedTable;
import io.github.mybatisidempotent.internal.table.GuardedTables;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.transaction.SessionTransaction;
import io.github.mybatisidempotent.internal.unique.LockTable;
import io.github.mybatisidempotent.internal.write.Plan;
import io.github.mybatisidempotent.internal.write.WrittenTables;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.scripting.defaults.RawSqlSource;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.transaction.managed.ManagedTransaction;
import org.jspecify.annotations.Nullable;

/**
 * Checks and purges on one connection that belongs to no session, as a framework does at start-up
 * and on a schedule. The connection must be in autocommit mode.
 */
public final class Upkeep {
  private final Plans plans;
  private final SessionConnection connection;

  public Upkeep(Plans plans, Connection connection) {
    this.plans = plans;
    this.connection =
        new SessionConnection(plans.shared, new ManagedTransaction(connection, false));
  }

  /**
   * The classpath resource with the plugin's tables, or null if there is none for this database.
   */
  public @Nullable String schemaResource() throws SQLException {
    return connection.dialect().schemaResource();
  }

  /** A routing layer would ask a replica, although it sends writes to the primary. */
  public boolean isReadOnly() throws SQLException {
    Connection jdbc = connection.jdbc();
    return jdbc.isReadOnly()
        || (connection.routing() == null
            && connection.dialect().isReadOnly(jdbc::prepareStatement));
  }

  public long purge() throws SQLException {
    return keys().purge();
  }

  /** Throws {@link InvalidGuardException} unless the table is there and can be relied on. */
  public void checkDedupTable() throws SQLException {
    keys().table().parts();
  }

  /** As {@link #checkDedupTable}, with the columns for results. */
  public void checkResultColumns() throws SQLException {
    keys().table().withResults().parts();
  }

  /** False also if the table is missing, or cannot be relied on. */
  public boolean passes(boolean withResults) throws SQLException {
    try {
      DedupTable table = keys().table();
      return !(withResults ? table.withResults() : table).parts().isEmpty();
    } catch (InvalidGuardException e) {
      return false;
    }
  }

  /** The resource that adds the columns for results, where there is a {@link #schemaResource}. */
  public String resultsResource() throws SQLException {
    return connection.dialect().resultsResource();
  }

  /** As {@link #checkDedupTable}. */
  public void checkLockTable() throws SQLException {
    if (connection.dialect().inserts() == null) {
      throw connection.unsupported("@InsertIfAbsent");
    }
    ShardCheck.requireUnsharded(connection, "@InsertIfAbsent");
    LockTable.verify(connection, plans.statement(Plans.DEDUP_KEYS), "");
  }

  /**
   * Returns what is wrong with the tables that annotated methods write, as far as their SQL shows
   * them before a call. A table that is missing may be another database's, or be renamed by a
   * plugin.
   *
   * @param onlyDatabase whether every method runs on this database
   */
  public List<String> faultsOfWrittenTables(boolean onlyDatabase) throws SQLException {
    List<String> faults = new ArrayList<>();
    Configuration configuration = plans.shared.configuration;
    for (Map.Entry<String, Planner.Planned> method : plans.all().entrySet()) {
      try {
        if (configuration.hasStatement(method.getKey(), false)) {
          check(
              method.getValue(),
              configuration.getMappedStatement(method.getKey(), false),
              onlyDatabase);
        }
      } catch (InvalidGuardException e) {
        faults.add(method.getValue().plan().name + ": " + e.getMessage());
      } catch (UnsafeSqlException forAnotherDatabase) {
        // Its call will say so, if it ever runs here.
      }
    }
    GuardedTables tables = plans.survey().tables;
    for (GuardedTable table : tables.all) {
      try {
        tables.requireNoOtherWriter(table.name(), plans.statement(Plans.DEDUP_KEYS), connection);
      } catch (InvalidGuardException e) {
        faults.add(e.getMessage());
      }
    }
    return faults;
  }

  private void check(Planner.Planned method, MappedStatement statement, boolean onlyDatabase)
      throws SQLException {
    String sql = MyBatisInternals.fixedStart(statement.getSqlSource());
    boolean whole = statement.getSqlSource() instanceof RawSqlSource;
    if (!whole) {
      String table = Statements.onlyTarget(sql, connection.dialect().syntax()).orElse(null);
      if (table == null) {
        return;
      }
      sql = "UPDATE " + table + " SET x = 1 WHERE 1 = 1";
    }
    Plan plan = method.plan();
    if (plan.dedup != null || method.each() != null) {
      WrittenTables.of(sql, connection).requireRollback(connection, statement);
    }
    if (plan.version != null) {
      plan.version.verifyTable(sql, onlyDatabase, connection, statement);
    }
    if (plan.rows != null) {
      plan.rows.verifyTable(sql, whole && onlyDatabase, connection, statement);
    }
  }

  /**
   * Returns whether a declared table is in this database.
   *
   * @throws InvalidGuardException if it is, and has no column for the version or is updated under
   *     another name
   */
  public boolean has(GuardedTable table) throws SQLException {
    GuardedTables tables = plans.survey().tables;
    MappedStatement statement = plans.statement(Plans.DEDUP_KEYS);
    if (!tables.verify(table, statement, connection)) {
      return false;
    }
    tables.requireNoOtherWriter(table.name(), statement, connection);
    return true;
  }

  private KeyOperations keys() throws SQLException {
    return KeyOperations.in(new SessionTransaction(connection), plans);
  }
}
