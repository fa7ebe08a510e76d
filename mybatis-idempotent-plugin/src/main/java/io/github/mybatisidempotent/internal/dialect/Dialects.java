package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.jdbc.Causes;
import io.github.mybatisidempotent.internal.sql.Syntax;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.Map;

/** The one place where a dialect is chosen. */
public final class Dialects {
  private static final Dialect MYSQL = new MySqlDialect(Syntax.MYSQL);
  private static final Dialect MARIADB = new MySqlDialect(Syntax.MARIADB);
  private static final Dialect POSTGRESQL = new PostgreSqlDialect();
  private static final Dialect H2 = new H2Dialect(H2Version.CURRENT);
  private static final Dialect STANDARD = new Dialect(Syntax.STANDARD, null, null);

  private static final Map<String, Dialect> DRIVERS =
      Map.of(
          "com.mysql.",
          MYSQL,
          "org.mariadb.",
          MARIADB,
          "org.postgresql.",
          POSTGRESQL,
          "org.h2.",
          H2);

  private Dialects() {}

  /** Picks the dialect for one connection: behind a routing data source, the next may differ. */
  public static Dialect of(Connection connection) throws SQLException {
    DatabaseMetaData database = connection.getMetaData();
    Dialect dialect = named(database.getDatabaseProductName());
    if (dialect == H2) {
      return new H2Dialect(H2Version.of(database));
    }
    // Connector/J calls every server MySQL.
    return dialect == MYSQL && database.getDatabaseProductVersion().contains("MariaDB")
        ? MARIADB
        : dialect;
  }

  /** Picks the dialect by the name that JDBC gives the product. */
  public static Dialect named(String product) {
    return switch (product) {
      case "MySQL" -> MYSQL;
      case "MariaDB" -> MARIADB;
      case "PostgreSQL" -> POSTGRESQL;
      case "H2" -> H2;
      default -> STANDARD;
    };
  }

  /** Classifies an error whose connection is not at hand, by the driver that raised it. */
  public static Failure classifyAny(SQLException e) {
    for (SQLException each = e; each != null; ) {
      for (StackTraceElement frame : each.getStackTrace()) {
        for (Map.Entry<String, Dialect> driver : DRIVERS.entrySet()) {
          if (frame.getClassName().startsWith(driver.getKey())) {
            return driver.getValue().classify(each);
          }
        }
      }
      each =
          each == e && e.getCause() != null ? Causes.find(e.getCause(), SQLException.class) : null;
    }
    // Vendor codes overlap: 1205 is a lock time-out on MySQL, and a deadlock on SQL Server.
    return switch (String.valueOf(e.getSQLState())) {
      case "40001", "40P01" -> Failure.DEADLOCK;
      default -> Failure.OTHER;
    };
  }
}
