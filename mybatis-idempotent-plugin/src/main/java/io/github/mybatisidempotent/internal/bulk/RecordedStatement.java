package io.github.mybatisidempotent.internal.bulk;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.dialect.BulkDialect;
import io.github.mybatisidempotent.internal.jdbc.BoundStatement;
import io.github.mybatisidempotent.internal.jdbc.JdbcCall;
import io.github.mybatisidempotent.internal.jdbc.SetterCalls;
import io.github.mybatisidempotent.internal.mapper.KeyProperties;
import java.io.InputStream;
import java.io.Reader;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.sql.Array;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.Ref;
import java.sql.SQLException;
import java.sql.SQLXML;
import java.sql.Struct;
import java.util.ArrayList;
import java.util.List;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/**
 * One element's statement, as MyBatis, its type handlers and other plugins prepared it. It stands
 * in for a {@link PreparedStatement} and records the values. For anything that cannot wait, such as
 * a stream or a plugin's own query, it goes live: it prepares the real statement and passes on.
 */
final class RecordedStatement implements InvocationHandler {
  private static final List<Class<?>> RESOURCES =
      List.of(
          InputStream.class,
          Reader.class,
          Array.class,
          Blob.class,
          Clob.class,
          SQLXML.class,
          Struct.class,
          Ref.class);

  final String sql;

  /** The statement and the object that generated keys go to. Set once the row is complete. */
  @Nullable MappedStatement statement;

  @Nullable Object parameter;

  @Nullable PreparedStatement live;

  /** At most what the values take on the wire. */
  long bytes;

  private final RecordingConnection recording;
  private Connection connection;
  private @Nullable Integer limit;
  private final JdbcCall prepare;
  private final List<JdbcCall> settings = new ArrayList<>(0);
  private final List<@Nullable JdbcCall> values = new ArrayList<>();

  RecordedStatement(RecordingConnection recording, Connection connection, JdbcCall prepare) {
    this.recording = recording;
    this.connection = connection;
    this.prepare = prepare;
    this.sql = (String) requireNonNull(prepare.arguments[0]);
  }

  MappedStatement statement() {
    return requireNonNull(statement);
  }

  boolean wantsKeys() {
    return KeyProperties.areGenerated(statement());
  }

  /** The number of placeholders that have a value, or -1 if one was left out. */
  int size() {
    return values.contains(null) ? -1 : values.size();
  }

  JdbcCall value(int placeholder) {
    return requireNonNull(values.get(placeholder));
  }

  /** Prepares some SQL as this row's was to be: with its time-out, and asking for its keys. */
  PreparedStatement prepare(String text) throws SQLException {
    PreparedStatement prepared = (PreparedStatement) requireNonNull(prepare.on(connection, text));
    try {
      for (JdbcCall setting : settings) {
        setting.on(prepared);
      }
      if (limit != null) {
        prepared.setQueryTimeout(limit);
      }
    } catch (SQLException | RuntimeException e) {
      prepared.close();
      throw e;
    }
    return prepared;
  }

  /** Has it sent on another connection, with a time-out of so many seconds unless that is null. */
  void moveTo(Connection other, @Nullable Integer seconds) {
    connection = other;
    limit = seconds;
    live = null;
  }

  void close() throws SQLException {
    if (live != null) {
      live.close();
    }
  }

  BoundStatement bound() {
    return new SetterCalls(sql, values);
  }

  void bind(PreparedStatement target) throws SQLException {
    for (JdbcCall value : values) {
      if (value != null) {
        value.on(target);
      }
    }
  }

  PreparedStatement goLive() throws SQLException {
    if (live == null) {
      live = prepare(sql);
      bind(live);
    }
    return live;
  }

  @Override
  public @Nullable Object invoke(Object proxy, Method method, @Nullable Object @Nullable [] given)
      throws SQLException {
    JdbcCall call = new JdbcCall(method, given);
    String name = method.getName();
    if (method.getDeclaringClass() == Object.class) {
      return name.equals("equals") ? (Object) (proxy == call.arguments[0]) : call.on(this);
    }
    if (name.equals("addBatch") && recording.offer(this)) {
      return null;
    }
    if (name.startsWith("execute")) {
      recording.flush.run();
    }
    if (live != null) {
      return call.on(live);
    }
    if (call.setsPlaceholder()) {
      return record(call) ? null : call.on(goLive());
    }
    switch (name) {
      case "setQueryTimeout", "setFetchSize" -> settings.add(call);
      case "close" -> {}
      case "getConnection" -> {
        return connection;
      }
      case "getParameterMetaData" -> {
        return recording.parameterTypes(this).standIn(() -> goLive().getParameterMetaData());
      }
      default -> {
        return call.on(goLive());
      }
    }
    return null;
  }

  private boolean record(JdbcCall call) {
    int index = (Integer) requireNonNull(call.arguments[0]) - 1;
    Object value = call.arguments[1];
    if (index < 0 || index > sql.length() || isResource(value)) {
      return false;
    }
    SetterCalls.put(values, call);
    bytes += BulkDialect.bytesOf(value);
    return true;
  }

  private static boolean isResource(@Nullable Object value) {
    return !(value instanceof Number || value instanceof String)
        && RESOURCES.stream().anyMatch(type -> type.isInstance(value));
  }
}
