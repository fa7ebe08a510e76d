package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.jdbc.Libraries;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Reads the settings of Connector/J and of MariaDB's driver. A URL need not show them. */
final class MySqlDriver {
  private static final @Nullable Class<?> MYSQL =
      Libraries.find("com.mysql.cj.jdbc.JdbcConnection");
  private static final @Nullable Class<?> MARIADB = Libraries.find("org.mariadb.jdbc.Connection");

  private MySqlDriver() {}

  /** False too if the driver is another, or is hidden by a layer above it. */
  static boolean isSurelyOff(String setting, Connection connection) throws SQLException {
    try {
      if (MYSQL != null && connection.isWrapperFor(MYSQL)) {
        Object all = get(connection.unwrap(MYSQL), "getPropertySet");
        Object one =
            all.getClass().getMethod("getBooleanProperty", String.class).invoke(all, setting);
        return one == null || get(one, "getValue").equals(false);
      }
      return MARIADB != null
          && connection.isWrapperFor(MARIADB)
          && get(get(get(connection.unwrap(MARIADB), "getContext"), "getConf"), setting)
              .equals(false);
    } catch (ReflectiveOperationException | RuntimeException otherRelease) {
      return false;
    }
  }

  /** The driver's own connection. Null if the driver is another, or is hidden. */
  static @Nullable Connection beneath(Connection connection) throws SQLException {
    Class<?> type = MYSQL != null && connection.isWrapperFor(MYSQL) ? MYSQL : MARIADB;
    return type != null && connection.isWrapperFor(type)
        ? (Connection) connection.unwrap(type)
        : null;
  }

  private static Object get(Object from, String method) throws ReflectiveOperationException {
    return from.getClass().getMethod(method).invoke(from);
  }
}
