package io.github.mybatisidempotent.internal.unique;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.jdbc.ParameterTypes;
import io.github.mybatisidempotent.internal.mybatis.DerivedStatement;
import io.github.mybatisidempotent.internal.shard.ShardCheck;
import io.github.mybatisidempotent.internal.sql.UnsafeSqlException;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.Boundary;
import io.github.mybatisidempotent.internal.transaction.Framework;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.version.Retry;
import io.github.mybatisidempotent.internal.write.Call;
import io.github.mybatisidempotent.internal.write.Plan;
import io.github.mybatisidempotent.internal.write.Request;
import io.github.mybatisidempotent.internal.write.Writer;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.apache.ibatis.executor.ErrorContext;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.executor.statement.StatementHandler;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.RowBounds;
import org.jspecify.annotations.Nullable;

/**
 * Takes an INSERT through MyBatis's handlers and their plugins, once and before any statement of
 * ours. All the work is done at the moment when that INSERT would run, so the plugins see one call
 * with its real outcome.
 */
final class InsertStep extends Writer implements DerivedStatement.Renderer {
  /** Does the work, and returns how many rows were written. */
  interface Work {
    int run(InsertCall call) throws SQLException;
  }

  private final Work work;
  private Request arrived;
  private @Nullable InsertKeys keys;
  private String rendered = "";
  private @Nullable BoundSql sql;
  private Recorder.Flush beforeOthersSql = () -> {};
  private ParameterTypes.@Nullable Latest types;
  private int written = -1;
  private @Nullable SQLException failure;

  InsertStep(Request request, Work work) {
    super(request);
    this.work = work;
    arrived = request;
  }

  @Override
  protected List<Call> read() {
    return List.of(new Call(request, 0));
  }

  @Override
  protected void prepare(Request arrived, List<Call> calls) throws SQLException {
    this.arrived = arrived;
    requireSupport(connection, plan);
    keys = new InsertKeys(arrived.statement(), arrived.parameter());
    arrived.session().beforeWritingPastExecutor(arrived.statement(), arrived.returned() != null);
  }

  static void requireSupport(SessionConnection connection, Plan plan) throws SQLException {
    if (connection.dialect().inserts() == null) {
      throw connection.unsupported(plan.name + ": Its annotation");
    }
    ShardCheck.requireUnsharded(connection, plan.name);
    Retry.noteOtherLock();
  }

  /** One statement is usually enough, so more is opened only when it is needed. */
  @Override
  protected Boundary boundary() {
    return Boundary.NONE;
  }

  @Override
  protected int send(List<Call> calls, Atomic attempt) throws SQLException {
    MappedStatement statement = arrived.statement();
    pass(attempt);
    if (written == 0) {
      restoreArguments();
    } else {
      calls.get(0).counted(written);
      if (written > 1) { // The pipeline counts one write for the call.
        transaction.count(Framework.Event.WRITE, statement.getId(), written - 1L);
      }
    }
    return written;
  }

  /** For one element of a list, whose write is open. {@code flush} sends the elements before it. */
  int sendElement(Atomic attempt, Recorder.Flush flush, ParameterTypes.Latest types)
      throws SQLException {
    this.types = types;
    keys = new InsertKeys(arrived.statement(), arrived.parameter());
    beforeOthersSql = flush;
    pass(attempt);
    return written;
  }

  private void pass(Atomic attempt) throws SQLException {
    MappedStatement statement = arrived.statement();
    ErrorContext.instance()
        .resource(statement.getResource())
        .activity("executing an update")
        .object(statement.getId());
    DerivedStatement derived = plan.statements.borrow(statement);
    try {
      derived.send(this, arrived.parameter(), (own, parameter) -> handle(own, attempt));
    } catch (UnsafeSqlException | InvalidGuardException e) {
      throw plan.refusal(e);
    } finally {
      plan.statements.giveBack(derived);
    }
  }

  @Override
  protected void restoreArguments() {
    if (keys != null) {
      keys.restore();
    }
  }

  @Override
  public BoundSql render(@Nullable Object parameter) throws SQLException {
    BoundSql bound =
        arrived
            .session()
            .tables()
            .protect(arrived.statement(), arrived.render(parameter), null, connection);
    sql = bound;
    rendered = bound.getSql();
    return bound;
  }

  @Override
  public void executed(Statement jdbc) {}

  /** Each of our own statements hands out the keys of its rows. */
  @Override
  public @Nullable Object keyHolder(@Nullable Object parameter) {
    return null;
  }

  private int handle(MappedStatement statement, Atomic attempt) throws SQLException {
    Configuration configuration = statement.getConfiguration();
    StatementHandler handler =
        configuration.newStatementHandler(
            arrived.session().executor,
            statement,
            arrived.parameter(),
            RowBounds.DEFAULT,
            null,
            null);
    if (connection.shared.plugins.others().isEmpty() && FinalSql.isPlain(handler, configuration)) {
      return run(handler, null);
    }
    try (Recorder recorder = new Recorder(connection.jdbc(), beforeOthersSql, types)) {
      Statement standIn = recorder.prepare(handler, connection.transaction.getTimeout());
      recorder.onExecute(() -> run(handler, recorder));
      if (arrived.returned() == null) {
        handler.update(standIn);
      } else {
        handler.query(standIn, Executor.NO_RESULT_HANDLER);
      }
    }
    if (written < 0 && failure != null) {
      throw failure;
    }
    if (written < 0) {
      attempt.markWritten();
      throw new InvalidGuardException(
          "Another plugin answered in the place of the statement, so it is unknown whether it was written or protected."
              + " Have that plugin leave this method alone.");
    }
    return written;
  }

  /** Returns the update count that a driver would give. */
  private int run(StatementHandler handler, @Nullable Recorder recorded) throws SQLException {
    if (written >= 0) {
      throw new InvalidGuardException(
          "Another plugin ran the statement a second time, and only the first was written. Call the method once for each statement.");
    }
    FinalSql sql =
        new FinalSql(handler, recorded, arrived.statement().getConfiguration(), connection.jdbc());
    sql.types = types;
    ErrorContext.instance().sql(sql.text);
    try {
      InsertCall call =
          new InsertCall(
              arrived, rendered, requireNonNull(this.sql), sql, handler, requireNonNull(keys));
      written = work.run(call);
      if (!call.isElement) {
        call.giveVersions(written);
      }
    } catch (SQLException e) {
      failure = e; // A plugin might swallow it.
      throw e;
    }
    return arrived.returned() == null ? written : -1;
  }
}
