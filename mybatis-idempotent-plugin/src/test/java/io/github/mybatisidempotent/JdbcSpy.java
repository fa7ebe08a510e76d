package io.github.mybatisidempotent;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import javax.sql.DataSource;

/**
 * Records the SQL and the transaction calls that reach the driver, and can make one of them fail.
 */
final class JdbcSpy {
  private static final Set<String> TRANSACTION_CALLS =
      Set.of("commit", "rollback", "setAutoCommit");

  final List<String> seen = Collections.synchronizedList(new ArrayList<>());
  private final Map<String, SQLException> failures = new ConcurrentHashMap<>();

  /** Sees each SQL before it is prepared. */
  volatile UnaryOperator<String> rewrite = sql -> sql;

  /** Fails the next call or SQL that starts with the text, without passing it on. */
  void failNext(String start, SQLException failure) {
    failures.put(start, failure);
  }

  DataSource watch(DataSource dataSource) {
    return proxy(DataSource.class, dataSource);
  }

  private <T> T proxy(Class<T> type, T target) {
    InvocationHandler handler =
        (proxy, method, args) -> {
          String name = method.getName();
          if (name.equals("prepareStatement")) {
            args[0] = rewrite.apply((String) args[0]);
            record(((String) args[0]).strip().replaceAll("\\s+", " "));
          } else if (TRANSACTION_CALLS.contains(name)) {
            record(name.equals("setAutoCommit") ? name + " " + args[0] : name);
          }
          try {
            Object result = method.invoke(target, args);
            return result instanceof Connection connection && type == DataSource.class
                ? proxy(Connection.class, connection)
                : result;
          } catch (InvocationTargetException e) {
            throw e.getCause();
          }
        };
    return type.cast(
        Proxy.newProxyInstance(getClass().getClassLoader(), new Class<?>[] {type}, handler));
  }

  private void record(String event) throws SQLException {
    seen.add(event);
    for (String start : List.copyOf(failures.keySet())) {
      if (event.startsWith(start)) {
        throw failures.remove(start);
      }
    }
  }
}
