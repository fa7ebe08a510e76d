package io.github.mybatisidempotent.spring.internal.transaction;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.jdbc.datasource.ConnectionHandle;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.ConnectionProxy;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.util.ClassUtils;

/**
 * Tells of Spring's savepoints before Spring 6.2, which has callbacks for them. Every manager sets
 * them through the transaction's holder, so the holder is given a proxy of its connection.
 */
final class SavepointWatch implements InvocationHandler {
  static final boolean NEEDED =
      !ClassUtils.hasMethod(TransactionSynchronization.class, "savepoint", Object.class);

  private final Connection target;
  private final DataSource source;
  private final Consumer<Object> afterSet;
  private final Consumer<Object> beforeRollback;

  /** Those that Spring did not set, such as the plugin's own. */
  private final Set<Object> foreign = Collections.newSetFromMap(new WeakHashMap<>());

  private SavepointWatch(
      Connection target,
      DataSource source,
      Consumer<Object> afterSet,
      Consumer<Object> beforeRollback) {
    this.target = target;
    this.source = source;
    this.afterSet = afterSet;
    this.beforeRollback = beforeRollback;
  }

  /** The watch lasts as long as the holder, since the proxy may have been handed out. */
  static void start(
      ConnectionHolder holder,
      DataSource source,
      Consumer<Object> afterSet,
      Consumer<Object> beforeRollback) {
    ConnectionHandle handle = requireNonNull(holder.getConnectionHandle());
    Connection target = holder.getConnection();
    Connection proxy =
        (Connection)
            Proxy.newProxyInstance(
                ConnectionProxy.class.getClassLoader(),
                new Class<?>[] {ConnectionProxy.class},
                new SavepointWatch(target, source, afterSet, beforeRollback));
    // The holder's setter would release the connection that is in use.
    DirectFieldAccessor fields = new DirectFieldAccessor(holder);
    fields.setPropertyValue("currentConnection", proxy);
    fields.setPropertyValue("connectionHandle", new Handle(proxy, target, handle));
  }

  @Override
  public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments)
      throws Throwable {
    Object first = arguments == null ? null : arguments[0];
    switch (method.getName()) {
      case "getTargetConnection" -> {
        return target;
      }
      // Spring would close a connection that it handed out earlier, if it were not the holder's.
      case "equals" -> {
        return first == proxy || target.equals(first);
      }
      // A data source that keeps its connection open knows only the target.
      case "close" -> {
        DataSourceUtils.doCloseConnection(target, source);
        return null;
      }
      case "setSavepoint" -> {
        Object savepoint = forward(method, arguments);
        if (first instanceof String name
            && name.startsWith(ConnectionHolder.SAVEPOINT_NAME_PREFIX)) {
          afterSet.accept(savepoint);
        } else {
          foreign.add(savepoint);
        }
        return savepoint;
      }
      case "rollback" -> {
        if (first != null && !foreign.contains(first)) {
          beforeRollback.accept(first);
        }
      }
      default -> {}
    }
    return forward(method, arguments);
  }

  private Object forward(Method method, Object @Nullable [] arguments) throws Throwable {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      throw e.getTargetException();
    }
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
}
