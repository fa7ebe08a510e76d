package io.github.mybatisidempotent.internal.mybatis;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.jdbc.BoundStatement;
import io.github.mybatisidempotent.internal.jdbc.JdbcCall;
import io.github.mybatisidempotent.internal.jdbc.SetterCalls;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.apache.ibatis.executor.BaseExecutor;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.transaction.Transaction;
import org.jspecify.annotations.Nullable;

/**
 * Shows the statements of an executor just before they run, when every plugin has had its say on
 * their SQL and values. One serves a whole session, since an executor may keep its statements.
 */
public final class Tap extends ForwardingTransaction {
  /** Hears of each statement that MyBatis runs or adds to a batch. It may throw to stop it. */
  public interface Listener {
    void beforeExecute(BoundStatement statement) throws SQLException;
  }

  private @Nullable Listener listener;

  public Tap(Transaction transaction) {
    super(transaction);
  }

  /** Returns a sender that has the listener hear what {@code next} runs on the executor. */
  public DerivedStatement.Sender around(
      Executor executor, Listener wanted, DerivedStatement.Sender next) {
    BaseExecutor base = PluginChain.base(executor);
    return (statement, parameter) -> {
      Transaction own = base.getTransaction();
      Listener outer = listener;
      MyBatisInternals.setTransaction(base, this);
      listener = wanted;
      try {
        return next.send(statement, parameter);
      } finally {
        listener = outer;
        MyBatisInternals.setTransaction(base, own);
      }
    };
  }

  @Override
  protected @Nullable Object invoke(Connection connection, JdbcCall call) throws SQLException {
    Object result = call.on(connection);
    return call.method.getName().equals("prepareStatement")
        ? watch(
            (PreparedStatement) requireNonNull(result), (String) requireNonNull(call.arguments[0]))
        : result;
  }

  private PreparedStatement watch(PreparedStatement statement, String sql) {
    List<@Nullable JdbcCall> setters = new ArrayList<>();
    return JdbcCall.proxy(
        PreparedStatement.class,
        (proxy, method, arguments) -> {
          JdbcCall call = new JdbcCall(method, arguments);
          String name = method.getName();
          if (listener != null
              && arguments == null
              && (name.equals("execute")
                  || name.equals("executeUpdate")
                  || name.equals("addBatch"))) {
            listener.beforeExecute(new SetterCalls(sql, new ArrayList<>(setters)));
          }
          Object result =
              name.equals("equals") ? (Object) (proxy == call.arguments[0]) : call.on(statement);
          if (call.setsPlaceholder()) {
            SetterCalls.put(setters, call);
          }
          return result;
        });
  }
}
