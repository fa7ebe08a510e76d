package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.dedup.Jdbc;
import io.github.mybatisidempotent.internal.sql.Syntax;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** MySQL and MariaDB, on InnoDB. */
final class MySqlDialect extends Dialect {
  MySqlDialect(Syntax syntax) {
    super(syntax);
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
  public Aftermath aftermath(SQLException e, Connection connection) throws SQLException {
    Failure failure = classify(e);
    boolean lockTableFull = e.getErrorCode() == 1206;
    boolean rolledBack =
        failure.lostARace()
            || lockTableFull
            || (failure == Failure.LOCK_TIMEOUT && rollsBackOnTimeout(connection));
    return rolledBack ? Aftermath.ROLLED_BACK : Aftermath.USABLE;
  }

  private static boolean rollsBackOnTimeout(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet setting = statement.executeQuery("SELECT @@innodb_rollback_on_timeout")) {
      return setting.next() && setting.getBoolean(1);
    }
  }

  @Override
  public String schemaResource() {
    return schema("mysql");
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
  public String claimClause(String table, List<String> columns) {
    return columns.stream()
        .map(
            c -> ", " + c + " = IF(expires_at <= VALUES(first_seen), VALUES(" + c + "), " + c + ")")
        .collect(Collectors.joining("", " ON DUPLICATE KEY UPDATE touches = touches + 1", ""));
  }

  @Override
  public Inserts inserts() {
    return new MySqlInserts(syntax());
  }

  @Override
  public @Nullable TableShape readShape(String table, Jdbc.Preparer preparer) throws SQLException {
    return MySqlCatalog.read(table, this, preparer);
  }
}
