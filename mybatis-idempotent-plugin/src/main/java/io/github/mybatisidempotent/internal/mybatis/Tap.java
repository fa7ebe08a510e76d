package io.github.mybatisidempotent.internal.mybatis;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.jdbc.BoundStatement;
import io.github.mybatisidempotent.internal.jdbc.JdbcCall;
import io.github.mybatisidempotent.internal.jdbc.SetterCalls;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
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

  /** Hears of the text of each statement, before the driver does. It may throw to stop it. */
  public interface TextListener {
    void beforePrepare(String sql) throws SQLException;
  }

  private @Nullable Listener listener;
  private @Nullable TextListener textListener;

  public Tap(Transaction transaction) {
    super(transaction);
  }

  /** Returns a sender that has the listener hear what {@code next} runs on the executor. */
  public DerivedStatement.Sender around(
      Executor executor, Listener wanted, DerivedStatement.Sender next) {
    return around(executor, wanted, null, next);
  }

  /** As {@link #around}, and far cheaper. */
  public DerivedStatement.Sender aroundText(
      Executor executor, TextListener wanted, DerivedStatement.Sender next) {
    return around(executor, null, wanted, next);
  }

  private DerivedStatement.Sender around(
      Executor executor,
      @Nullable Listener wanted,
      @Nullable TextListener wantedText,
      DerivedStatement.Sender next) {
    BaseExecutor base = PluginChain.base(executor);
    return (statement, parameter) -> {
      Transaction own = base.getTransaction();
      Listener outer = listener;
      TextListener outerText = textListener;
      MyBatisInternals.setTransaction(base, this);
      listener = wanted;
      textListener = wantedText;
      try {
        return next.send(statement, parameter);
      } finally {
        listener = outer;
        textListener = outerText;
        MyBatisInternals.setTransaction(base, own);
      }
    };
  }

  @Override
  protected @Nullable Object invoke(Connection connection, JdbcCall call) throws SQLException {
    String name = call.method.getName();
    if (textListener != null && name.equals("createStatement")) {
      return watchText((Statement) requireNonNull(call.on(connection)));
    }
    if (!name.equals("prepareStatement") && !(textListener != null && name.equals("prepareCall"))) {
      return call.on(connection);
    }
    String sql = (String) requireNonNull(call.arguments[0]);
    if (textListener != null) {
      textListener.beforePrepare(sql);
      return call.on(connection);
    }
    return watch((PreparedStatement) requireNonNull(call.on(connection)), sql);
  }

  /** A statement that is not prepared gets its text when it runs. */
  private Statement watchText(Statement statement) {
    return JdbcCall.proxy(
        Statement.class,
        (proxy, method, arguments) -> {
          JdbcCall call = new JdbcCall(method, arguments);
          String name = method.getName();
          if (textListener != null
              && (name.startsWith("execute") || name.equals("addBatch"))
              && arguments != null
              && arguments[0] instanceof String sql) {
            textListener.beforePrepare(sql);
          }
          return name.equals("equals") ? (Object) (proxy == call.arguments[0]) : call.on(statement);
        });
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
