package io.github.mybatisidempotent.spring.internal.transaction;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.jdbc.datasource.ConnectionHandle;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.ConnectionProxy;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** A connection that Spring has bound to this thread. */
public record HeldConnection(DataSource source, ConnectionHolder holder) {
  /** Within a transaction, Spring binds one for each data source that is used. */
  public static List<HeldConnection> all() {
    List<HeldConnection> all = new ArrayList<>();
    TransactionSynchronizationManager.getResourceMap()
        .forEach(
            (key, resource) -> {
              if (key instanceof DataSource source && resource instanceof ConnectionHolder holder) {
                all.add(new HeldConnection(source, holder));
              }
            });
    return all;
  }

  /** Whether a manager began a transaction on it. Spring also holds those that it only shares. */
  public boolean hasOwnTransaction() {
    return !holder.isSynchronizedWithTransaction() // A JPA manager's.
        || new JdbcProbe(source).inTransaction();
  }

  /** Whether it is open, with autocommit off. */
  public boolean awaitsCommit() throws SQLException {
    return holder.getConnectionHandle() != null && !holder.getConnection().getAutoCommit();
  }

  /** Gives the holder a proxy of its connection, for as long as the holder lasts. */
  static void intercept(ConnectionHolder holder, DataSource source, InvocationHandler handler) {
    ConnectionHandle handle = requireNonNull(holder.getConnectionHandle());
    Connection target = holder.getConnection();
    Connection proxy =
        (Connection)
            Proxy.newProxyInstance(
                ConnectionProxy.class.getClassLoader(),
                new Class<?>[] {ConnectionProxy.class},
                (self, method, arguments) ->
                    switch (method.getName()) {
                      case "getTargetConnection" -> target;
                      // Spring would close a connection that it handed out earlier, if it were not
                      // the holder's.
                      case "equals" -> arguments[0] == self || target.equals(arguments[0]);
                      // A data source that keeps its connection open knows only the target.
                      case "close" -> {
                        DataSourceUtils.doCloseConnection(target, source);
                        yield null;
                      }
                      default -> handler.invoke(self, method, arguments);
                    });
    // The holder's setter would release the connection that is in use.
    DirectFieldAccessor fields = new DirectFieldAccessor(holder);
    fields.setPropertyValue("currentConnection", proxy);
    fields.setPropertyValue("connectionHandle", new Handle(proxy, target, handle));
  }

  private record Handle(Connection proxy, Connection target, ConnectionHandle original)
      implements ConnectionHandle {
    @Override
    public Connection getConnection() {
      return proxy;
    }

    @Override
    public void releaseConnection(Connection connection) {
      original.releaseConnection(target);
    }
  }

  /** Spring tells only a manager whether a held connection is in a transaction. */
  private static final class JdbcProbe extends DataSourceTransactionManager {
    private static final long serialVersionUID = 1L;

    JdbcProbe(DataSource source) {
      super(source);
    }

    boolean inTransaction() {
      return isExistingTransaction(doGetTransaction());
    }
  }
}
