package io.github.mybatisidempotent.internal.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.sql.PreparedStatement;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Logs a statement in the form that MyBatis does, but shows the bytes of a key as its text. */
public final class StatementLog {
  private StatementLog() {}

  public static PreparedStatement around(
      PreparedStatement statement, String sql, Consumer<String> log) {
    log.accept("==>  Preparing: " + sql.strip().replaceAll("\\s+", " "));
    List<String> values = new ArrayList<>();
    return JdbcCall.proxy(
        PreparedStatement.class,
        (proxy, method, arguments) -> {
          JdbcCall call = new JdbcCall(method, arguments);
          if (call.setsPlaceholder()) {
            values.add(text(call.bound()));
          } else if (List.of("executeQuery", "executeUpdate", "execute", "addBatch")
              .contains(method.getName())) {
            log.accept("==> Parameters: " + String.join(", ", values));
            values.clear();
          }
          Object result = call.on(statement);
          if (method.getName().equals("executeUpdate")) {
            log.accept("<==    Updates: " + result);
          }
          return result;
        });
  }

  private static String text(@Nullable Object value) {
    if (!(value instanceof byte[] bytes)) {
      return value == null ? "null" : value + "(" + value.getClass().getSimpleName() + ")";
    }
    String text = new String(bytes, UTF_8);
    boolean readable = text.chars().noneMatch(c -> c == 0xfffd || Character.isISOControl(c));
    return (readable ? text : "0x" + HexFormat.of().formatHex(bytes)) + "(byte[])";
  }
}
