package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import io.github.mybatisidempotent.internal.sql.Around;
import io.github.mybatisidempotent.internal.sql.Names;
import io.github.mybatisidempotent.internal.sql.Syntax;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** MySQL and MariaDB, on InnoDB. */
final class MySqlDialect extends Dialect {
  MySqlDialect(Syntax syntax, ServerVersion version) {
    super(syntax, version, "mysql", new MySqlInserts(syntax));
  }

  /** Goes by vendor code, because Connector/J gives deadlocks and lock time-outs one SQLState. */
  @Override
  public Failure classify(SQLException e) {
    return switch (e.getErrorCode()) {
      case 1213 -> Failure.DEADLOCK;
      case 1205 -> Failure.LOCK_TIMEOUT;
      case 1020 -> Failure.SNAPSHOT_CONFLICT;
      case 1146 -> Failure.MISSING_TABLE;
      case 1062 -> Failure.DUPLICATE_KEY;
      default -> Failure.OTHER;
    };
  }

  @Override
  public TransactionState stateAfter(SQLException e, Connection connection) throws SQLException {
    Failure failure = classify(e);
    boolean lockTableFull = e.getErrorCode() == 1206;
    boolean rolledBack =
        failure.lostARace()
            || lockTableFull
            || (failure == Failure.LOCK_TIMEOUT
                && isOn("innodb_rollback_on_timeout", connection::prepareStatement));
    return rolledBack ? TransactionState.ROLLED_BACK : TransactionState.USABLE;
  }

  /** The drivers have a setting that makes the database a JDBC schema in place of a catalog. */
  @Override
  @Nullable String currentPart(Connection connection) throws SQLException {
    String catalog = connection.getCatalog();
    return catalog == null || catalog.equals("def") ? connection.getSchema() : catalog;
  }

  @Override
  public @Nullable List<String> schemasLeft(Connection connection, Jdbc.Preparer preparer)
      throws SQLException {
    String current = currentPart(connection);
    String address = String.valueOf(connection.getMetaData().getURL()).split("[?;]", 2)[0];
    String first = address.substring(address.lastIndexOf('/') + 1);
    return current == null || first.equalsIgnoreCase(current) ? null : List.of(first);
  }

  /** A URL need not name a database. */
  @Override
  public boolean isInNoSchema(Connection connection) throws SQLException {
    String current = currentPart(connection);
    return current == null || current.isEmpty();
  }

  @Override
  public boolean countsUnchangedRows(Connection connection) throws SQLException {
    return MySqlDriver.isSurelyOff("useAffectedRows", connection);
  }

  @Override
  public boolean countsBatches(Connection connection) throws SQLException {
    return countsUnchangedRows(connection) && MySqlDriver.isSurelyOff("useBulkStmts", connection);
  }

  @Override
  public boolean skipsLockedRows() {
    return syntax() == Syntax.MARIADB
        ? version().isAtLeast(10, 6, 0)
        : version().isAtLeast(8, 0, 1);
  }

  /** Under SERIALIZABLE every read locks, and so sees the latest row. */
  @Override
  public boolean keepsSnapshot(int isolation) {
    return isolation == Connection.TRANSACTION_REPEATABLE_READ;
  }

  /**
   * The server refuses to set the level once the transaction is in progress. Druid's wall filter
   * rejects SET TRANSACTION, which means the same.
   */
  @Override
  public boolean mayHaveRunStatement(Connection connection) {
    try (Statement statement = connection.createStatement()) {
      String level =
          syntax() != Syntax.MARIADB && version().isAtLeast(5, 7, 20)
              ? "transaction_isolation"
              : "tx_isolation";
      statement.execute("SET @@" + level + " = 'REPEATABLE-READ'");
      return false;
    } catch (SQLException inProgressOrUnknown) {
      return true;
    }
  }

  @Override
  public boolean isReadOnly(Jdbc.Preparer preparer) throws SQLException {
    return isOn("read_only", preparer);
  }

  private static boolean isOn(String setting, Jdbc.Preparer preparer) throws SQLException {
    return new Jdbc(preparer)
        .sql("SELECT @@" + setting)
        .query(row -> Set.of("1", "ON").contains(row.getString(1)))
        .contains(true);
  }

  /**
   * UNIX_TIMESTAMP(NOW(6)) would go through the session's time zone, which repeats an hour a year.
   */
  @Override
  public String clock() {
    return "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))";
  }

  /**
   * Raising {@code touches} makes a known key count 2, whatever {@code useAffectedRows} says, and
   * shows the row to a transaction with an older snapshot. Assignments apply from left to right, so
   * all of them see the old {@code expires_at}.
   */
  @Override
  public String claimClause(String table, DedupFormat format, List<String> columns) {
    // Seata will not undo a row that has changed since, so format 2 leaves a live key as it is.
    String lock =
        format == DedupFormat.BINARY_KEY ? "touches = touches + 1" : "key_scope = key_scope";
    return columns.stream()
        .map(
            c -> ", " + c + " = IF(expires_at <= VALUES(first_seen), VALUES(" + c + "), " + c + ")")
        .collect(Collectors.joining("", " ON DUPLICATE KEY UPDATE " + lock, ""));
  }

  /**
   * A new key's second row meets its first, and changes it. A row that is only met counts 1 or 0.
   * Early releases of MySQL would also lock the gap before the new key, and hold up other keys.
   */
  @Override
  public @Nullable String quietClaimClause(DedupFormat format) {
    return format == DedupFormat.BINARY_KEY
            && (syntax() == Syntax.MARIADB || version().isAtLeast(8, 0, 22))
        ? " ON DUPLICATE KEY UPDATE touches = touches + (claim_id = VALUES(claim_id))"
        : null;
  }

  /** The table has been checked, so IGNORE has nothing to truncate. */
  @Override
  public Around skipKnownKey(DedupFormat format) {
    return new Around(" IGNORE", "");
  }

  @Override
  public @Nullable String uncountedClaimHint(DedupFormat format) {
    return format == DedupFormat.BINARY_KEY ? null : " FORCE INDEX (PRIMARY)";
  }

  @Override
  public String overwriteClause(DedupFormat format, String column) {
    return " ON DUPLICATE KEY UPDATE " + column + " = VALUES(" + column + ")";
  }

  @Override
  @Nullable TableShape readCatalog(String table, Jdbc.Preparer preparer) throws SQLException {
    return MySqlCatalog.read(table, syntax(), preparer);
  }

  /** A long list would be run as a scan, which waits for every locked row. */
  @Override
  public String deleteByKeys(String table, TableShape shape, DedupFormat format) {
    Set<String> key = Set.of(format.keyColumns.split(", "));
    String index =
        shape.uniqueIndexes().stream()
            .filter(
                each ->
                    each.isPlain()
                        && key.equals(
                            each.columns().stream()
                                .map(name -> name.toLowerCase(Locale.ROOT))
                                .collect(Collectors.toSet())))
            .findFirst()
            .orElseThrow()
            .name();
    return "DELETE FROM "
        + table
        + " USING "
        + table
        + " FORCE INDEX ("
        + Names.quote(index, syntax())
        + ")";
  }

  @Override
  Views.Catalog views(Jdbc.Preparer preparer) {
    return schema -> MySqlCatalog.views(schema, preparer);
  }
}
