package io.github.mybatisidempotent.internal.mybatis;

import io.github.mybatisidempotent.internal.jdbc.JdbcCall;
import java.sql.Connection;
import java.sql.SQLException;
import org.apache.ibatis.transaction.Transaction;
import org.jspecify.annotations.Nullable;

/** Passes everything on to another transaction, and hands out its connection in a wrapper. */
public abstract class ForwardingTransaction implements Transaction {
  private final Transaction transaction;

  protected ForwardingTransaction(Transaction transaction) {
    this.transaction = transaction;
  }

  /** Takes a call of one of the connection's methods. */
  protected abstract @Nullable Object invoke(Connection connection, JdbcCall call)
      throws SQLException;

  @Override
  public final Connection getConnection() throws SQLException {
    Connection connection = transaction.getConnection();
    return JdbcCall.proxyOf(
        connection,
        (proxy, method, arguments) ->
            method.getName().equals("equals") && proxy == arguments[0]
                ? (Object) true
                : invoke(connection, new JdbcCall(method, arguments)));
  }

  @Override
  public final void commit() throws SQLException {
    transaction.commit();
  }

  @Override
  public final void rollback() throws SQLException {
    transaction.rollback();
  }

  @Override
  public final void close() throws SQLException {
    transaction.close();
  }

  @Override
  public final @Nullable Integer getTimeout() throws SQLException {
    return transaction.getTimeout();
  }
}
