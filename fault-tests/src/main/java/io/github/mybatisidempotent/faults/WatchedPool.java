package io.github.mybatisidempotent.faults;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.function.Consumer;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/**
 * Makes a pool whose connections are watched. The watch lies beneath the pool, because calls are
 * grouped only on a pool that hands out its connections itself.
 */
final class WatchedPool {
  static final Duration WAIT = Duration.ofMillis(500);

  private WatchedPool() {}

  /**
   * @param changed is told what is wrong with a connection that comes back
   */
  static HikariDataSource open(
      String url, int size, boolean autocommit, int isolation, Consumer<String> changed) {
    HikariDataSource pool = new HikariDataSource();
    pool.setDataSource(
        new DriverManagerDataSource(url) {
          @Override
          public Connection getConnection() throws SQLException {
            return WatchedConnection.of(super.getConnection(), autocommit, isolation, changed);
          }
        });
    pool.setMaximumPoolSize(size);
    pool.setAutoCommit(autocommit);
    pool.setTransactionIsolation(Integer.toString(isolation));
    pool.setConnectionTimeout(WAIT.toMillis());
    pool.setValidationTimeout(WAIT.toMillis());
    // A client may start while the server is down.
    pool.setInitializationFailTimeout(-1);
    return pool;
  }
}
