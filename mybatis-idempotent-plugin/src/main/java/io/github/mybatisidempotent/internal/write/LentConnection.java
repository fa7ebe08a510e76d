package io.github.mybatisidempotent.internal.write;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.jdbc.JdbcCall;
import io.github.mybatisidempotent.internal.mybatis.ForwardingTransaction;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;
import org.apache.ibatis.transaction.Transaction;
import org.jspecify.annotations.Nullable;

/** The connection that a session hands to its caller, who may end the transaction on it. */
public final class LentConnection extends ForwardingTransaction {
  private final GuardedSession session;

  public LentConnection(Transaction transaction, GuardedSession session) {
    super(transaction);
    this.session = session;
  }

  @Override
  protected @Nullable Object invoke(Connection connection, JdbcCall call) throws SQLException {
    String name = call.method.getName();
    if (name.equals("setSavepoint")) {
      session.flushIfBatching();
      Object savepoint = requireNonNull(call.on(connection));
      session.callersSavepoints().put(savepoint, session.savepoint());
      return savepoint;
    }
    boolean commits =
        name.equals("commit")
            || (name.equals("setAutoCommit") && Objects.equals(call.arguments[0], true));
    if (!session.transaction.isOpen() || !(commits || name.equals("rollback"))) {
      return session.left == null ? call.on(connection) : session.left.pass(call, connection);
    }
    if (commits) {
      session.beforeImplicitFlush();
      session.transaction.checkCanCommit();
    } else {
      session.beforeRollbackTo(
          call.arguments.length == 0 ? null : session.callersSavepoints().get(call.arguments[0]));
    }
    call.on(connection);
    if (commits || call.arguments.length == 0) {
      session.endedByCaller(commits);
    }
    return null;
  }
}
