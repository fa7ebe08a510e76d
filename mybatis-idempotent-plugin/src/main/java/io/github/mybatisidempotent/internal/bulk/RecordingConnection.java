package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.internal.jdbc.JdbcCall;
import io.github.mybatisidempotent.internal.jdbc.ParameterTypes;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;
import org.apache.ibatis.executor.statement.StatementHandler;
import org.jspecify.annotations.Nullable;

/**
 * A connection whose prepared statements are {@link RecordedStatement}s. Everything else is real.
 */
final class RecordingConnection implements InvocationHandler {
  private static final int MAX_DESCRIBED = 64;

  /** Sends the rows that were recorded earlier. */
  interface Flush {
    void run() throws SQLException;
  }

  /** Run before a plugin's own SQL, which must see those rows. */
  final Flush flush;

  final Connection standIn = JdbcCall.proxy(Connection.class, this);

  private final Connection connection;
  private final Map<String, ParameterTypes> described = new HashMap<>();
  private boolean capturing;
  private @Nullable RecordedStatement captured;

  RecordingConnection(Connection connection, Flush flush) {
    this.flush = flush;
    this.connection = connection;
  }

  /** Returns the row behind the statement, or null if a plugin kept it from the batch. */
  @Nullable RecordedStatement capture(StatementHandler handler, Statement statement)
      throws SQLException {
    captured = null;
    capturing = true;
    try {
      handler.batch(statement);
      return captured;
    } finally {
      capturing = false;
    }
  }

  /** Returns false for a batch that is not the element's, and so must really be run. */
  boolean offer(RecordedStatement row) {
    boolean taken = capturing && captured == null;
    if (taken) {
      captured = row;
    }
    return taken;
  }

  ParameterTypes parameterTypes(RecordedStatement row) {
    ParameterTypes known = described.get(row.sql);
    if (known == null) {
      if (described.size() == MAX_DESCRIBED) {
        described.clear();
      }
      known = new ParameterTypes(row.sql, row::prepare);
      described.put(row.sql, known);
    }
    return known;
  }

  @Override
  public @Nullable Object invoke(Object proxy, Method method, @Nullable Object @Nullable [] given)
      throws SQLException {
    JdbcCall call = new JdbcCall(method, given);
    String name = method.getName();
    // A setter, such as that of the schema, must not reach back to the earlier rows.
    if (name.equals("createStatement") || name.equals("prepareCall") || name.startsWith("set")) {
      flush.run();
    }
    return name.equals("prepareStatement")
        ? JdbcCall.proxy(PreparedStatement.class, new RecordedStatement(this, connection, call))
        : call.on(connection);
  }
}
