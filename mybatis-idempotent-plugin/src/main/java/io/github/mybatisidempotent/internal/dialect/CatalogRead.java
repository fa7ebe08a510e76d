package io.github.mybatisidempotent.internal.dialect;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;

/**
 * A look at the catalog, on the caller's connection. From MySQL 8 on the catalog is kept in InnoDB,
 * so SHOW COLUMNS, SHOW INDEX and information_schema take the transaction's snapshot.
 *
 * @param <T> what it finds
 */
public interface CatalogRead<T> {
  T run() throws SQLException;

  /**
   * Going back to a savepoint that was set before InnoDB joined the transaction ends InnoDB's part
   * of it, with the snapshot. Unlike a rollback, it loses nothing if the transaction has begun.
   */
  static <T> T withoutSnapshot(Connection connection, CatalogRead<T> read) throws SQLException {
    // The layers above the driver take a savepoint for the application's.
    Connection driver = MySqlDriver.beneath(connection);
    if (driver == null
        || driver.getAutoCommit()
        || driver.getMetaData().getDatabaseMajorVersion() < 8
        || driver.getMetaData().getDatabaseProductVersion().contains("MariaDB")) {
      return read.run();
    }
    Savepoint before;
    try {
      before = driver.setSavepoint();
    } catch (SQLException refusedByAProxy) {
      return read.run();
    }
    T found = read.run();
    driver.rollback(before);
    driver.releaseSavepoint(before);
    return found;
  }
}
