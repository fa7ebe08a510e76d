package io.github.mybatisidempotent.benchmarks;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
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
                method.getName().equals("getDatabaseProductName")
                    ? "MySQL"
                    : method.getReturnType() == String.class ? "8.4" : nothing(method));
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
                  case "prepareStatement" ->
                      ((String) args[0]).startsWith("S") ? catalog((String) args[0]) : statement;
                  case "getCatalog" -> "shop";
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

  /** Answers the plugin's one look at a table: it has a primary key and a version. */
  private static PreparedStatement catalog(String query) {
    List<Map<String, String>> rows =
        query.startsWith("SHOW FULL COLUMNS")
            ? Stream.of("id", "version")
                .map(name -> Map.of("Field", name, "Type", "bigint", "Null", "NO"))
                .toList()
            : query.startsWith("SHOW INDEX")
                ? List.of(Map.of("Key_name", "PRIMARY", "Column_name", "id"))
                : List.of();
    int[] row = {-1};
    ResultSet result =
        fake(
            ResultSet.class,
            (proxy, method, args) ->
                switch (method.getName()) {
                  case "next" -> ++row[0] < rows.size();
                  case "getString" -> rows.get(row[0]).get(String.valueOf(args[0]));
                  default -> nothing(method);
                });
    return fake(
        PreparedStatement.class,
        (proxy, method, args) ->
            method.getName().equals("executeQuery") ? result : nothing(method));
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
