package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.jdbc.Causes;
import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import io.github.mybatisidempotent.internal.sql.Syntax;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/** The one place where a dialect is chosen. */
public final class Dialects {
  private static final Dialect MYSQL = named("MySQL");
  private static final Dialect POSTGRESQL = named("PostgreSQL");
  private static final Dialect H2 = named("H2");

  private static final Map<String, Dialect> DRIVERS =
      Map.of(
          "com.mysql.",
          MYSQL,
          "org.mariadb.",
          named("MariaDB"),
          "org.postgresql.",
          POSTGRESQL,
          "org.h2.",
          H2);

  private Dialects() {}

  /** Picks the dialect for one connection: behind a routing data source, the next may differ. */
  public static Dialect of(Connection connection) throws SQLException {
    DatabaseMetaData database = connection.getMetaData();
    String product = database.getDatabaseProductName();
    Dialect dialect = of(product, String.valueOf(database.getDatabaseProductVersion()));
    if (isTooOld(dialect)) {
      // A proxy may greet with a version of its own.
      List<String> real =
          new Jdbc(connection::prepareStatement)
              .sql(dialect.syntax().isMySqlFamily() ? "SELECT VERSION()" : "SHOW server_version")
              .query(row -> row.getString(1));
      dialect = of(product, real.get(0));
    }
    if (isTooOld(dialect)) {
      throw new InvalidGuardException(
          "mybatis-idempotent needs MySQL 5.7, MariaDB 10.11 or PostgreSQL 12, or later, and this server is "
              + dialect.version()
              + ". Upgrade it.");
    }
    return dialect;
  }

  private static Dialect of(String product, String version) {
    // Connector/J calls every server MySQL.
    boolean mariaDb = product.equals("MySQL") && version.contains("MariaDB");
    return named(mariaDb ? "MariaDB" : product, ServerVersion.parse(version));
  }

  private static boolean isTooOld(Dialect dialect) {
    ServerVersion version = dialect.version();
    return !version.equals(ServerVersion.UNKNOWN)
        && switch (dialect.syntax()) {
          case MYSQL -> !version.isAtLeast(5, 7, 0);
          case MARIADB -> !version.isAtLeast(10, 11, 0);
          case POSTGRESQL -> !version.isAtLeast(12, 0, 0);
          default -> false;
        };
  }

  /** Picks the dialect by the name that JDBC gives the product. Its version is unknown. */
  public static Dialect named(String product) {
    return named(product, ServerVersion.UNKNOWN);
  }

  private static Dialect named(String product, ServerVersion version) {
    return switch (product) {
      case "MySQL" -> new MySqlDialect(Syntax.MYSQL, version);
      case "MariaDB" -> new MySqlDialect(Syntax.MARIADB, version);
      case "PostgreSQL" -> new PostgreSqlDialect(version);
      case "H2" -> new H2Dialect(version);
      default -> new Dialect(Syntax.STANDARD, version, null, null);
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
