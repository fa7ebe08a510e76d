package io.github.mybatisidempotent.faults;

import com.mysql.cj.jdbc.JdbcConnection;
import com.zaxxer.hikari.HikariDataSource;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.function.Consumer;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.TransactionState;

/** A pool that looks at each connection as it comes back, before the pool resets it. */
final class WatchedPool extends HikariDataSource {
  static final Duration WAIT = Duration.ofMillis(500);

  private final int isolation;
  private final Consumer<String> changed;

  /**
   * @param changed is told what is wrong with a connection
   */
  WatchedPool(String url, int size, boolean autocommit, int isolation, Consumer<String> changed) {
    this.isolation = isolation;
    this.changed = changed;
    setJdbcUrl(url);
    setMaximumPoolSize(size);
    setAutoCommit(autocommit);
    setTransactionIsolation(Integer.toString(isolation));
    setConnectionTimeout(WAIT.toMillis());
    setValidationTimeout(WAIT.toMillis());
    // A client may start while the server is down.
    setInitializationFailTimeout(-1);
  }

  @Override
  public Connection getConnection() throws SQLException {
    Connection pooled = super.getConnection();
    Connection physical = pooled.unwrap(Connection.class);
    InvocationHandler handler =
        (proxy, method, arguments) -> {
          if (method.getName().equals("close") && !pooled.isClosed()) {
            inspect(pooled, physical);
          }
          try {
            return method.invoke(pooled, arguments);
          } catch (InvocationTargetException e) {
            throw e.getCause();
          }
        };
    return (Connection)
        Proxy.newProxyInstance(
            getClass().getClassLoader(), new Class<?>[] {Connection.class}, handler);
  }

  private void inspect(Connection pooled, Connection physical) {
    try {
      boolean autocommit = physical.getAutoCommit();
      boolean open = inTransaction(physical);
      // This one asks the server, through the pool, which evicts a connection that was cut.
      int level = pooled.getTransactionIsolation();
      if (autocommit != isAutoCommit() || open || level != isolation) {
        changed.accept("autocommit=" + autocommit + " open=" + open + " isolation=" + level);
      }
    } catch (SQLException broken) {
      // Nobody can use it again.
    }
  }

  /** What the server said in its latest reply. */
  private static boolean inTransaction(Connection physical) {
    return physical instanceof JdbcConnection mysql
        ? mysql.getSession().getServerSession().inTransactionOnServer()
        : ((BaseConnection) physical).getTransactionState() != TransactionState.IDLE;
  }
}
