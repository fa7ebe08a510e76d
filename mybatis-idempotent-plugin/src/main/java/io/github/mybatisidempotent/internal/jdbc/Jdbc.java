package io.github.mybatisidempotent.internal.jdbc;

import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A statement of the plugin's own, sent straight to the connection: another plugin must not add,
 * say, a tenant column to it.
 */
public final class Jdbc {
  /** Prepares SQL on the session's connection, with the caller's logging and time-out. */
  public interface Preparer {
    PreparedStatement prepare(String sql) throws SQLException;
  }

  /** Maps the current row. */
  public interface RowReader<T> {
    T read(ResultSet row) throws SQLException;
  }

  private final Preparer preparer;
  private final StringBuilder sql = new StringBuilder(512);
  private final List<@Nullable Object> values = new ArrayList<>();

  private boolean mayTimeOut;

  public Jdbc(Preparer preparer) {
    this.preparer = preparer;
  }

  /** Says that a time-out is an ordinary answer, after which the connection must stay open. */
  public Jdbc mayTimeOut() {
    mayTimeOut = true;
    return this;
  }

  public Jdbc sql(String text) {
    sql.append(text);
    return this;
  }

  public Jdbc value(@Nullable Object value) {
    values.add(value);
    return sql("?");
  }

  /** Uses executeUpdate, since execute makes Connector/J ask the server whether it is read-only. */
  public int update() throws SQLException {
    try (PreparedStatement statement = preparer.prepare(sql.toString())) {
      bind(statement, values);
      return toRun(statement).executeUpdate();
    }
  }

  /** Runs the SQL, written with its own placeholders, once for each list of values. */
  public void batch(List<? extends List<?>> rows) throws SQLException {
    if (rows.isEmpty()) {
      return;
    }
    try (PreparedStatement statement = preparer.prepare(sql.toString())) {
      for (List<?> row : rows) {
        bind(statement, row);
        statement.addBatch();
      }
      statement.executeBatch();
    }
  }

  public <T> List<T> query(RowReader<T> reader) throws SQLException {
    try (PreparedStatement statement = preparer.prepare(sql.toString())) {
      bind(statement, values);
      return read(toRun(statement), reader);
    }
  }

  /** Older releases of HikariCP close a connection, and so end its transaction, at any time-out. */
  private PreparedStatement toRun(PreparedStatement statement) throws SQLException {
    return mayTimeOut && statement.getClass().getName().startsWith("com.zaxxer.hikari.")
        ? statement.unwrap(PreparedStatement.class)
        : statement;
  }

  static <T> List<T> read(PreparedStatement statement, RowReader<T> reader) throws SQLException {
    try (ResultSet rows = statement.executeQuery()) {
      List<T> result = new ArrayList<>();
      while (rows.next()) {
        result.add(reader.read(rows));
      }
      return result;
    }
  }

  private static void bind(PreparedStatement statement, List<?> values) throws SQLException {
    int index = 0;
    for (Object value : values) {
      index++;
      if (value instanceof byte[] bytes) {
        statement.setBytes(index, bytes);
      } else if (value instanceof Long number) {
        statement.setLong(index, number);
      } else {
        statement.setObject(index, value);
      }
    }
  }

  /** With RETURNING the driver gives rows in place of a count. Returns -1 if it gave neither. */
  public static int count(Statement executed) throws SQLException {
    int count = executed.getUpdateCount();
    try (ResultSet rows = count < 0 ? executed.getResultSet() : null) {
      if (rows != null) {
        count = 0;
        while (rows.next()) {
          count++;
        }
      }
    }
    return count;
  }

  /** Whether the query finds a row. */
  public boolean exists() throws SQLException {
    return !query(row -> true).isEmpty();
  }
}
