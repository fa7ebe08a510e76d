package io.github.mybatisidempotent.internal.unique;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.jdbc.BoundStatement;
import io.github.mybatisidempotent.internal.jdbc.JdbcCall;
import io.github.mybatisidempotent.internal.jdbc.ParameterTypes;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.ParameterMetaData;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.ibatis.executor.statement.StatementHandler;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for the JDBC statement of one MyBatis handler, and keeps the SQL and the values that
 * the handler's plugins end up with. Nothing reaches the database unless a plugin asks it
 * something.
 */
final class Recorder implements AutoCloseable {
  /** Does the work in the place of the statement, and returns its update count. */
  interface Execution {
    int run() throws SQLException;
  }

  /** Sends what a statement of another plugin must see. */
  interface Flush {
    void run() throws SQLException;
  }

  private final Connection connection;
  private final Flush flush;

  /** Shared by the elements of a list. */
  private final ParameterTypes.@Nullable Latest types;

  private final List<StandIn> standIns = new ArrayList<>();

  /** The one that was last given a value or run. */
  private @Nullable StandIn current;

  private @Nullable Execution execution;

  Recorder(Connection connection) {
    this(connection, () -> {}, null);
  }

  Recorder(Connection connection, Flush flush, ParameterTypes.@Nullable Latest types) {
    this.types = types;
    this.connection = connection;
    this.flush = flush;
  }

  /** The setter calls that some code makes. */
  static List<Setter> setters(
      Connection connection, String sql, ParameterTypes.@Nullable Latest types, Binder binder)
      throws SQLException {
    try (Recorder recorder = new Recorder(connection, () -> {}, types)) {
      binder.bind(recorder.standIn(sql));
      return recorder.setters();
    }
  }

  /** What a placeholder's type handler makes of its argument, with no plugin in between. */
  static Setter setter(Connection connection, BoundStatement from, int placeholder)
      throws SQLException {
    return setters(
            connection, "SELECT ?", null, target -> from.bind(target, new int[] {placeholder}))
        .get(0);
  }

  /** Gives a statement its values. */
  interface Binder {
    void bind(PreparedStatement statement) throws SQLException;
  }

  /** Lets the handler and its plugins prepare the statement, and give it its values. */
  Statement prepare(StatementHandler handler, @Nullable Integer timeout) throws SQLException {
    Connection recording =
        JdbcCall.proxy(
            Connection.class,
            (proxy, method, arguments) ->
                switch (method.getName()) {
                  case "prepareStatement" -> standIn((String) arguments[0]);
                  case "createStatement" -> standIn("");
                  case "prepareCall" -> {
                    flush.run();
                    yield new JdbcCall(method, arguments).on(connection);
                  }
                  default -> new JdbcCall(method, arguments).on(connection);
                });
    Statement statement = handler.prepare(recording, timeout);
    handler.parameterize(statement);
    if (current != null && current.sql.isEmpty()) {
      current.sql = handler.getBoundSql().getSql();
    }
    return statement;
  }

  void onExecute(Execution work) {
    execution = work;
  }

  String sql() {
    return current().sql;
  }

  List<Setter> setters() {
    List<Setter> setters = new ArrayList<>(current().setters.values());
    if (!setters.isEmpty() && current().setters.lastKey() != setters.size()) {
      throw new InvalidGuardException("A placeholder was given no value. Check its type handler.");
    }
    return setters;
  }

  /** Such as the time-out. */
  List<JdbcCall> settings() {
    return current().settings;
  }

  @Override
  public void close() throws SQLException {
    for (StandIn standIn : standIns) {
      if (standIn.real != null) {
        standIn.real.close();
      }
    }
  }

  private StandIn current() {
    if (current == null) {
      throw new InvalidGuardException(
          "Another plugin prepared the statement on a connection of its own, where it cannot be protected."
              + " Have that plugin leave this method alone.");
    }
    return current;
  }

  private PreparedStatement standIn(String sql) {
    current = new StandIn(sql);
    standIns.add(current);
    return JdbcCall.proxy(PreparedStatement.class, current);
  }

  private final class StandIn implements InvocationHandler {
    private final SortedMap<Integer, Setter> setters = new TreeMap<>();
    private final List<JdbcCall> settings = new ArrayList<>();
    private String sql;
    private @Nullable Statement real;

    /** Null unless other work has been done in its place. */
    private @Nullable Integer count;

    StandIn(String sql) {
      this.sql = sql;
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, @Nullable Object @Nullable [] given)
        throws SQLException {
      JdbcCall call = new JdbcCall(method, given);
      String name = method.getName();
      if (call.setsPlaceholder()) {
        current = this;
        setters.put((Integer) requireNonNull(call.arguments[0]), new Setter(call, connection));
        return null;
      }
      if (execution != null && (name.equals("execute") || name.equals("executeUpdate"))) {
        current = this;
        sql = given == null ? sql : (String) requireNonNull(given[0]);
        count = execution.run();
        return name.equals("execute") ? (Object) false : count;
      }
      return switch (name) {
        case "equals" -> proxy == call.arguments[0];
        case "hashCode" -> System.identityHashCode(proxy);
        case "toString" -> sql;
        case "getConnection" -> connection;
        case "close" -> null;
        case "getParameterMetaData" ->
            types == null
                ? ask(call)
                : types
                    .of(sql, connection::prepareStatement)
                    .standIn(() -> (ParameterMetaData) requireNonNull(ask(call)));
        case "setQueryTimeout", "setFetchSize" -> {
          settings.add(call);
          yield null;
        }
        case "getUpdateCount" -> count == null ? ask(call) : count;
        case "getResultSet" -> count == null ? ask(call) : null;
        case "getMoreResults" -> count == null ? ask(call) : false;
        default -> ask(call);
      };
    }

    /** For a plugin's own statement, and for what only the database knows of ours. */
    private @Nullable Object ask(JdbcCall call) throws SQLException {
      if (call.method.getName().startsWith("execute")) {
        flush.run();
      }
      if (real == null) {
        real = sql.isEmpty() ? connection.createStatement() : connection.prepareStatement(sql);
      }
      if (real instanceof PreparedStatement prepared
          && call.method.getName().matches("execute.*|addBatch")) {
        for (Map.Entry<Integer, Setter> setter : setters.entrySet()) {
          setter.getValue().bind(prepared, setter.getKey());
        }
      }
      return call.on(real);
    }
  }
}
