package io.github.mybatisidempotent.spring.internal.transaction;

import io.github.mybatisidempotent.internal.jdbc.JdbcCall;
import io.github.mybatisidempotent.internal.sql.Effects;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import javax.sql.DataSource;
import org.apache.ibatis.transaction.Transaction;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.ConnectionHandle;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Hears of writes that commit by themselves, because its transaction does not cover their source.
 */
public final class OutsideWrites implements TransactionSynchronization {
  private final Runnable onWrite;

  /** The connections whose every statement is seen. */
  private final Set<ConnectionHandle> watched = Collections.newSetFromMap(new IdentityHashMap<>(2));

  public OutsideWrites(Runnable onWrite) {
    this.onWrite = onWrite;
  }

  static void afterWrite(Transaction session) throws SQLException {
    if (!Transactions.isActive() || !session.getConnection().getAutoCommit()) {
      return;
    }
    for (TransactionSynchronization callback : Transactions.callbacks()) {
      if (callback instanceof OutsideWrites listener) {
        listener.onWrite.run();
      }
    }
  }

  /** Call before a mapper's statement on a source that is not the transaction manager's. */
  static void beforeStatement(DataSource source) {
    if (!TransactionSynchronizationManager.hasResource(source)) {
      for (TransactionSynchronization callback : Transactions.callbacks()) {
        if (callback instanceof OutsideWrites listener) {
          listener.watch(source);
        }
      }
    }
  }

  /**
   * Whether other code than a mapper was the first to use such a source. Spring tells nobody when
   * it fetches a connection, so nothing shows whether that code has written.
   */
  public boolean mayHaveMissedOne() {
    try {
      for (HeldConnection held : HeldConnection.all()) {
        if (!watched.contains(held.holder().getConnectionHandle())
            && !held.hasOwnTransaction()
            && !held.awaitsCommit()) {
          return true;
        }
      }
      return false;
    } catch (SQLException | RuntimeException unknown) {
      return true;
    }
  }

  /** Has Spring bind the connection that the mapper is about to ask for. */
  private void watch(DataSource source) {
    Connection connection = DataSourceUtils.getConnection(source);
    try {
      if (TransactionSynchronizationManager.getResource(source)
          instanceof ConnectionHolder holder) {
        HeldConnection.intercept(
            holder,
            source,
            (proxy, method, arguments) -> {
              JdbcCall call = new JdbcCall(method, arguments);
              Object result = call.on(connection);
              return result instanceof Statement statement
                  ? JdbcCall.proxy(
                      method.getReturnType(),
                      (self, called, values) ->
                          called.getName().equals("equals")
                              ? (Object) (self == values[0])
                              : run(
                                  new JdbcCall(called, values), statement, sqlOf(call), connection))
                  : result;
            });
        watched.add(holder.getConnectionHandle());
      }
    } finally {
      DataSourceUtils.releaseConnection(connection, source);
    }
  }

  private @Nullable Object run(
      JdbcCall call, Statement statement, String prepared, Connection connection)
      throws SQLException {
    String name = call.method.getName();

    String sql = call.arguments.length == 0 ? prepared : sqlOf(call);
    // A transaction that the plugin opens is told of by afterWrite, if it has written.
    if (!name.startsWith("execute") || !connection.getAutoCommit() || Effects.onlyReads(sql)) {
      return call.on(statement);
    }
    if (name.endsWith("Batch") || !Effects.countsAllWrites(sql)) {
      onWrite.run(); // Part of it may stay even if it fails.
      return call.on(statement);
    }
    Object result = call.on(statement);
    boolean none =
        result instanceof Number count
            ? count.longValue() == 0
            : Boolean.FALSE.equals(result) && statement.getUpdateCount() == 0;
    if (!none) {
      onWrite.run();
    }
    return result;
  }

  private static String sqlOf(JdbcCall call) {
    return call.arguments.length > 0 && call.arguments[0] instanceof String sql ? sql : "";
  }
}
