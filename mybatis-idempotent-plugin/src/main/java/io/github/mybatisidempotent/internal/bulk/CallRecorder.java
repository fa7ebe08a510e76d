package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.internal.mapper.AssignedIds;
import io.github.mybatisidempotent.internal.mapper.KeyProperties;
import io.github.mybatisidempotent.internal.mybatis.BoundValues;
import io.github.mybatisidempotent.internal.mybatis.DerivedStatement;
import io.github.mybatisidempotent.internal.mybatis.SpareStatements;
import io.github.mybatisidempotent.internal.mybatis.StatementIds;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.Boundary;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.transaction.SessionTransaction;
import io.github.mybatisidempotent.internal.write.Call;
import io.github.mybatisidempotent.internal.write.Sending;
import io.github.mybatisidempotent.internal.write.Share;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.apache.ibatis.logging.LogFactory;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/**
 * Takes single calls of one method through MyBatis, its type handlers and the other plugins, each
 * on its caller's thread, so that any thread can send them. Thread-safe.
 */
public final class CallRecorder {
  /** Stops a plugin that is about to use the connection, which the call will not be sent on. */
  private static final class NeedsOwnConnection extends RuntimeException {
    private static final long serialVersionUID = 1L;

    NeedsOwnConnection() {
      super("This call cannot join a group, and will be run again by itself.", null, false, false);
    }
  }

  private final SpareStatements statements =
      new SpareStatements(original -> new DerivedStatement(original, false, true));
  private final AssignedIds assignedIds;
  private volatile @Nullable ReadNames names;

  public CallRecorder(Configuration configuration) {
    assignedIds = new AssignedIds(configuration);
  }

  /**
   * Call under autocommit. Sends no write, and returns null if the call has to run by itself. Its
   * arguments are then as they were.
   */
  public @Nullable RecordedCall record(Call call) throws SQLException {
    MappedStatement statement = call.statement();
    Object parameter = call.request.parameter();
    SessionTransaction transaction = call.request.session().transaction;
    boolean[] stopped = {false};
    RecordingExecutor recorder =
        new RecordingExecutor(
            statement.getConfiguration(),
            transaction.connection.transaction,
            () -> {
              stopped[0] = true;
              throw new NeedsOwnConnection();
            });
    if (!RecordingExecutor.canDefer(statement.getConfiguration(), statement)
        || mayBindStream(statement, parameter)) {
      return null;
    }
    ObjectSnapshots.Snapshot before =
        parameter == null || transaction.connection.shared.plugins.others().isEmpty()
            ? null
            : new ObjectSnapshots(names(statement)).take(parameter, parameter);
    if (before != null && !before.isComplete()) {
      return null;
    }
    KeyProperties keys = new KeyProperties(statement, assignedIds.property(statement, parameter));
    keys.save(parameter);
    RecordedCall recorded = null;
    try {
      recorded =
          Atomic.run(
                  transaction,
                  statement.getId(),
                  Boundary.NONE,
                  attempt -> Optional.ofNullable(record(call, recorder, attempt, keys, before)))
              .orElse(null);
    } catch (RuntimeException | SQLException e) {
      // Alone, the call fails in the same way, unless it turns out to be a duplicate first.
      LogFactory.getLog(CallRecorder.class)
          .debug(call.plan.name + " runs alone after a " + e.getClass().getName());
    }
    if (recorded == null || stopped[0]) {
      RecordedCall.discard(call, keys, before);
      return null;
    }
    return recorded;
  }

  private @Nullable RecordedCall record(
      Call call,
      RecordingExecutor recorder,
      Atomic attempt,
      KeyProperties keys,
      ObjectSnapshots.@Nullable Snapshot before)
      throws SQLException {
    Sending sending = call.sending(attempt);
    DerivedStatement derived = statements.borrow(call.statement());
    try {
      recorder.defer(call.statement());
      sending.record(derived, recorder::update);
    } finally {
      statements.giveBack(derived);
    }
    RecordedStatement row = recorder.take();
    if (row == null) {
      return null;
    }
    row.close();
    SessionConnection connection = call.request.session().transaction.connection;
    RowSql sql = RowSql.of(row.sql, connection);
    Share share =
        row.live == null && row.size() >= 0 && sql.canShareTransaction(connection, call.statement())
            ? Share.of(call, sending, row.bound(), attempt)
            : null;
    return share == null ? null : new RecordedCall(share, row, sql.rowOrder(row), keys, before);
  }

  /**
   * Whether the SQL of a call that has run alone may have left something on its connection for the
   * session to read, as a function, a variable or a trigger can. No group takes such a call.
   */
  public static boolean needsItsConnection(Call call, SessionConnection connection)
      throws SQLException {
    String sql = call.renderedSql();
    return sql != null
        && (KeyProperties.selectKey(call.statement()) != null
            || !RowSql.of(sql, connection).canShareTransaction(connection, call.statement()));
  }

  /** A stream that has been read could not be bound again. */
  private static boolean mayBindStream(MappedStatement statement, @Nullable Object parameter) {
    try {
      return BoundValues.hasStream(statement, parameter);
    } catch (RuntimeException cannotBeRenderedYet) {
      return true;
    }
  }

  /** A plugin may pass a new copy of the statement with each call, so the method's own is read. */
  private ReadNames names(MappedStatement statement) {
    ReadNames known = names;
    if (known == null) {
      MappedStatement registered =
          StatementIds.find(statement.getConfiguration(), statement.getId());
      known = new ReadNames(registered != null ? registered : statement, List.of());
      names = known;
    }
    return known;
  }
}
