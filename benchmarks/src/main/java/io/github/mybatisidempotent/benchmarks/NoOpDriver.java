package io.github.mybatisidempotent.benchmarks;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** A driver that does nothing and reports one row, so that only the Java above it is timed. */
final class NoOpDriver {
  private NoOpDriver() {}

  static DataSource dataSource() {
    DatabaseMetaData metaData =
        fake(
            DatabaseMetaData.class,
            (proxy, method, args) ->
                method.getName().equals("getDatabaseProductName") ? "MySQL" : "8.4");
    PreparedStatement statement =
        fake(
            PreparedStatement.class,
            (proxy, method, args) ->
                method.getReturnType() == int.class ? (Object) 1 : nothing(method));
    Connection connection =
        fake(
            Connection.class,
            (proxy, method, args) ->
                switch (method.getName()) {
                  case "prepareStatement" -> statement;
                  case "getMetaData" -> metaData;
                  default -> identityOrNothing(proxy, method, args);
                });
    return fake(
        DataSource.class,
        (proxy, method, args) ->
            method.getName().equals("getConnection")
                ? connection
                : identityOrNothing(proxy, method, args));
  }

  private static @Nullable Object identityOrNothing(Object proxy, Method method, Object[] args) {
    return switch (method.getName()) {
      case "hashCode" -> System.identityHashCode(proxy);
      case "equals" -> proxy == args[0];
      default -> nothing(method);
    };
  }

  private static @Nullable Object nothing(Method method) {
    return method.getReturnType() == boolean.class ? false : null;
  }

  private static <T> T fake(Class<T> type, InvocationHandler handler) {
    return type.cast(
        Proxy.newProxyInstance(NoOpDriver.class.getClassLoader(), new Class<?>[] {type}, handler));
  }
}
