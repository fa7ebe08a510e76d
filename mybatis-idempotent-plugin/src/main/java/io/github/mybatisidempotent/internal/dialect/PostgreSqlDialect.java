package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import io.github.mybatisidempotent.internal.sql.Around;
import io.github.mybatisidempotent.internal.sql.Syntax;
import io.github.mybatisidempotent.internal.sql.TableName;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** PostgreSQL. */
final class PostgreSqlDialect extends Dialect {
  /** It is asked before every commit, and is slow to look up. */
  private volatile @Nullable Method transactionState;

  private final Watchdog watchdog = new Watchdog();

  PostgreSqlDialect(ServerVersion version) {
    super(Syntax.POSTGRESQL, version, "postgresql", new PostgreSqlInserts());
  }

  @Override
  public Failure classify(SQLException e) {
    return switch (String.valueOf(e.getSQLState())) {
      case "40P01" -> Failure.DEADLOCK;
      case "55P03" -> Failure.LOCK_TIMEOUT;
      case "40001" -> Failure.SNAPSHOT_CONFLICT;
      case "42P01" -> Failure.MISSING_TABLE;
      case "23505" -> Failure.DUPLICATE_KEY;
      default -> Failure.OTHER;
    };
  }

  @Override
  public TransactionState stateAfter(SQLException e, Connection connection) {
    // Only a statement can tell, since a savepoint or the driver's autosave may have rescued it.
    try (Statement statement = connection.createStatement()) {
      statement.execute("SELECT 1");
      return TransactionState.USABLE;
    } catch (SQLException aborted) {
      return TransactionState.ABORTED;
    }
  }

  @Override
  public boolean isAborted(Connection connection) throws SQLException {
    Connection driver = connection.unwrap(Connection.class);
    try {
      Method state = transactionState;
      if (state == null || !state.getDeclaringClass().isInstance(driver)) {
        state = driver.getClass().getMethod("getTransactionState");
        transactionState = state;
      }
      return state.invoke(driver).toString().equals("FAILED");
    } catch (ReflectiveOperationException otherDriver) {
      return false;
    }
  }

  @Override
  public boolean failureAborts() {
    return true;
  }

  /** The driver refuses this setter once the transaction is in progress. */
  @Override
  public boolean mayHaveRunStatement(Connection connection) {
    try {
      Connection driver = connection.unwrap(Connection.class);
      driver.setReadOnly(driver.isReadOnly());
      return false;
    } catch (SQLException inProgressOrUnknown) {
      return true;
    }
  }

  @Override
  public boolean isReadOnly(Jdbc.Preparer preparer) throws SQLException {
    return new Jdbc(preparer)
        .sql("SELECT 1 WHERE current_setting('transaction_read_only') = 'on'")
        .exists();
  }

  @Override
  public LockWait lockWait(Jdbc.Preparer preparer, int seconds) {
    return watchdog.limit(seconds);
  }

  /**
   * now() would stand still for the whole transaction, and EXTRACT computes in slow decimals. A
   * double holds every microsecond.
   */
  @Override
  public String clock() {
    return "CAST(date_part('epoch', statement_timestamp()) * 1000000 AS BIGINT)";
  }

  /** DO UPDATE locks the row even where its WHERE is false, so no purge can come in between. */
  @Override
  public String claimClause(String table, DedupFormat format, List<String> columns) {
    if (columns.isEmpty()) {
      return onConflict(format) + "claim_id = 0 WHERE FALSE";
    }
    return columns.stream()
        .map(c -> c + " = EXCLUDED." + c)
        .collect(
            Collectors.joining(
                ", ",
                onConflict(format),
                " WHERE " + table + ".expires_at <= EXCLUDED.first_seen"));
  }

  @Override
  public Around skipKnownKey(DedupFormat format) {
    return new Around("", " ON CONFLICT (" + format.keyColumns + ") DO NOTHING");
  }

  @Override
  public String overwriteClause(DedupFormat format, String column) {
    return onConflict(format) + column + " = EXCLUDED." + column;
  }

  private static String onConflict(DedupFormat format) {
    return " ON CONFLICT (" + format.keyColumns + ") DO UPDATE SET ";
  }

  @Override
  @Nullable TableShape readCatalog(String table, Jdbc.Preparer preparer) throws SQLException {
    return PostgreSqlCatalog.read(table, preparer);
  }

  @Override
  public boolean hasSearchPath() {
    return true;
  }

  /** The driver's getSchema gives only the first. */
  @Override
  public String searchPath(Jdbc.Preparer preparer) throws SQLException {
    return new Jdbc(preparer)
        .sql("SELECT CAST(current_schemas(false) AS text)")
        .query(row -> row.getString(1))
        .get(0);
  }

  @Override
  public @Nullable List<String> schemasLeft(Connection connection, Jdbc.Preparer preparer)
      throws SQLException {
    List<String> paths =
        new Jdbc(preparer)
            .sql(
                "SELECT setting, reset_val, session_user, COALESCE(current_schema() = current_user AND current_user <> session_user, FALSE)")
            .sql(" FROM pg_settings WHERE name = 'search_path'")
            .query(
                row ->
                    // With SET ROLE, the same path may lead to the role's own schema.
                    row.getBoolean(4)
                            || !schemasOf(row.getString(1)).equals(schemasOf(row.getString(2)))
                        ? row.getString(3) + "," + schemasOf(row.getString(2))
                        : "");
    return paths.get(0).isEmpty() ? null : List.of(paths.get(0).split(",", -1));
  }

  /** The standard view hides the tables on which the role has no rights. */
  @Override
  public List<String> tablesIn(String schema, Jdbc.Preparer preparer) throws SQLException {
    return new Jdbc(preparer)
        .sql("SELECT LOWER(relname) FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace")
        .sql(" WHERE relkind IN ('r', 'p', 'v', 'f') AND LOWER(nspname) = ")
        .value(schema.toLowerCase(Locale.ROOT))
        .query(row -> row.getString(1));
  }

  /** Going back to public, as pools do, drops the default path's entry for the user. */
  private static String schemasOf(String searchPath) {
    return searchPath.replaceAll("[\"\\s]", "").replace("$user,", "");
  }

  /** The search path may have several schemas. */
  @Override
  boolean needsNoSchema(
      TableName table, boolean exactCase, Connection connection, Jdbc.Preparer preparer)
      throws SQLException {
    return new Jdbc(preparer)
        .sql("SELECT 1 FROM pg_class WHERE oid = to_regclass(")
        .value(table.toSql(syntax()))
        .sql(") AND oid = to_regclass(")
        .value(table.bareSql(syntax()))
        .sql(")")
        .exists();
  }

  @Override
  public @Nullable List<OtherName> otherNames(
      String table, Set<String> schemas, Connection connection, Jdbc.Preparer preparer)
      throws SQLException {
    return PostgreSqlViews.otherNames(table, preparer);
  }

  @Override
  public List<OtherName> otherNamesOfAny(
      List<TableName> tables, String words, Connection connection, Jdbc.Preparer preparer)
      throws SQLException {
    return PostgreSqlViews.otherNamesOfAny(tables, preparer);
  }
}
