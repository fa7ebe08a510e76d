package io.github.mybatisidempotent.internal.jdbc;

import static java.util.Objects.requireNonNull;

import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement as it reached the driver, after every plugin and type handler. */
public record SetterCalls(String sql, List<@Nullable JdbcCall> setters) implements BoundStatement {
  /** Keeps a setter in the place of its placeholder. */
  public static void put(List<@Nullable JdbcCall> setters, JdbcCall setter) {
    int index = (Integer) requireNonNull(setter.arguments[0]) - 1;
    while (setters.size() <= index) {
      setters.add(null);
    }
    setter.copyArguments();
    setters.set(index, setter);
  }

  @Override
  public @Nullable Object value(int placeholder) {
    return requireNonNull(setters.get(placeholder)).bound();
  }

  @Override
  public void bind(PreparedStatement target, int[] sources) throws SQLException {
    for (int i = 0; i < sources.length; i++) {
      requireNonNull(setters.get(sources[i])).on(target, i + 1);
    }
  }
}
