package io.github.mybatisidempotent.internal.plugin;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.mybatis.ForwardingExecutor;
import io.github.mybatisidempotent.internal.shard.ShardCheck;
import io.github.mybatisidempotent.internal.transaction.Framework;
import io.github.mybatisidempotent.internal.write.GuardedSession;
import io.github.mybatisidempotent.internal.write.Plan;
import io.github.mybatisidempotent.internal.write.Request;
import io.github.mybatisidempotent.internal.write.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.apache.ibatis.cache.CacheKey;
import org.apache.ibatis.cursor.Cursor;
import org.apache.ibatis.executor.BaseExecutor;
import org.apache.ibatis.executor.BatchExecutor;
import org.apache.ibatis.executor.BatchResult;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlCommandType;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ResultHandler;
import org.apache.ibatis.session.RowBounds;
import org.jspecify.annotations.Nullable;

/**
 * Stands between all plugins and MyBatis's own executor. It sends annotated calls, and passes on
 * the rest.
 */
@SuppressWarnings("rawtypes") // Executor declares ResultHandler raw.
final class GuardedExecutor extends ForwardingExecutor {
  final Plans plans;

  private final Executor reads;

  /** Made at the first guarded work, so that other sessions pay nothing for it. */
  private @Nullable GuardedSession session;

  /** The call that is passing the other plugins. */
  private @Nullable Descent expected;

  private GuardedExecutor(
      Executor next, Executor reads, Plans plans, @Nullable GuardedSession session) {
    super(next);
    this.reads = reads;
    this.plans = plans;
    this.session = session;
  }

  static GuardedExecutor wrap(Executor next, BaseExecutor base, Plans plans) {
    Executor reads =
        plans.shared.framework() == Framework.NONE
            ? next
            : new CacheBypass(next, base, plans.shared);
    GuardedSession session = null;
    // Nested selects and lazy loads go round every plugin. They use the cache, and flush a batch.
    if (base instanceof BatchExecutor) {
      session = new GuardedSession(next, plans.shared, true);
      base.setExecutorWrapper(new GuardedExecutor(next, reads, plans, session));
    } else if (reads != next) {
      base.setExecutorWrapper(reads);
    }
    return new GuardedExecutor(next, reads, plans, session);
  }

  /**
   * Sends the lead into the plugins that stand around this executor, and runs the rest when it
   * arrives.
   */
  int passPlugins(Executor plugins, Request lead, Write.Rest rest) throws SQLException {
    Descent outer = expected;
    expected = new Descent(lead, rest);
    try {
      return expected.through(plugins);
    } finally {
      expected = outer;
    }
  }

  @Override
  public int update(MappedStatement statement, @Nullable Object parameter) throws SQLException {
    plans.shared.framework().beforeStatement();
    try {
      if (expected != null && expected.isOf(statement, parameter)) {
        return expected.arrive(statement, parameter, null, null);
      }
      Planner.Planned method = plans.plan(statement);
      if (method != null) {
        return write(
            method, new Request(session(), method.plan(), statement, parameter, null, null));
      }
      if (parameter instanceof KeyCommands.Command<?> command) {
        next.clearLocalCache();
        command.run(session());
        return 0;
      }
      if (session != null && ShardCheck.applies(session.transaction.connection, false)) {
        Executor atOnce = session.pastBatch(statement, false);
        return ShardCheck.around(session.transaction, List.of(), atOnce::update)
            .send(statement, parameter);
      }
      if (session != null && session.transaction.isOpen() && plans.mayRollBack(statement)) {
        session.beforeImplicitFlush();
        session.transaction.rolledBackUnseen();
      }
      int rows = next.update(statement, parameter);
      if (session != null && session.batch != null) {
        session.batch.queuedUnguarded();
      }
      return rows;
    } catch (SQLException | RuntimeException e) {
      throw failed(e);
    }
  }

  @Override
  @SuppressWarnings("unchecked") // As in MyBatis, the statement's result map gives the type.
  public <E> List<E> query(
      MappedStatement statement,
      Object parameter,
      RowBounds bounds,
      @Nullable ResultHandler handler,
      @Nullable CacheKey key,
      @Nullable BoundSql sql)
      throws SQLException {
    plans.shared.framework().beforeStatement();
    try {
      if (expected != null && expected.isOf(statement, parameter)) {
        List<Object> returned = new ArrayList<>();
        expected.arrive(statement, parameter, sql, returned);
        return (List<E>) returned;
      }
      Planner.Planned method = plans.plan(statement);
      if (method != null && !isQueryOfAPlugin(statement)) {
        requireCountable(method, bounds, handler);
        List<Object> returned = new ArrayList<>();
        write(method, new Request(session(), method.plan(), statement, parameter, sql, returned));
        return (List<E>) returned;
      }
      beforeQuery();
      return sql == null
          ? reads.query(statement, parameter, bounds, handler)
          : reads.query(statement, parameter, bounds, handler, key, sql);
    } catch (SQLException | RuntimeException e) {
      throw failed(e);
    }
  }

  /** A plugin may read rows under the id of the write that it is looking at. */
  private static boolean isQueryOfAPlugin(MappedStatement statement) {
    Configuration configuration = statement.getConfiguration();
    return statement.getSqlCommandType() == SqlCommandType.SELECT
        && configuration.hasStatement(statement.getId(), false)
        && configuration.getMappedStatement(statement.getId(), false).getSqlCommandType()
            != SqlCommandType.SELECT;
  }

  static void requireCountable(
      Planner.Planned method, RowBounds bounds, @Nullable ResultHandler handler) {
    if (handler != null || bounds.getOffset() > 0 || bounds.getLimit() < Integer.MAX_VALUE) {
      throw uncounted(method.plan());
    }
  }

  @Override
  public <E> Cursor<E> queryCursor(MappedStatement statement, Object parameter, RowBounds bounds)
      throws SQLException {
    plans.shared.framework().beforeStatement();
    try {
      Planner.Planned method = plans.plan(statement);
      if (method != null) {
        throw uncounted(method.plan());
      }
      beforeQuery();
      return next.queryCursor(statement, parameter, bounds);
    } catch (SQLException | RuntimeException e) {
      throw failed(e);
    }
  }

  @Override
  public List<BatchResult> flushStatements() throws SQLException {
    try {
      return session == null ? next.flushStatements() : session.flush();
    } catch (SQLException | RuntimeException e) {
      throw failed(e);
    }
  }

  @Override
  public void commit(boolean required) throws SQLException {
    try {
      if (session == null) {
        next.commit(required);
      } else {
        session.commit(required);
      }
    } catch (SQLException | RuntimeException e) {
      throw failed(e);
    }
  }

  @Override
  public void rollback(boolean required) throws SQLException {
    if (session == null) {
      next.rollback(required);
    } else {
      session.rollback(required);
    }
  }

  @Override
  public void close(boolean forceRollback) {
    if (session == null || next.isClosed()) {
      next.close(forceRollback);
    } else {
      session.close(forceRollback);
    }
  }

  /** For a call that has no plugins left to pass. */
  private static int write(Planner.Planned method, Request request) throws SQLException {
    return new Write(method.writers().of(request)).run((lead, rest) -> rest.run(lead));
  }

  GuardedSession session() {
    if (session == null) {
      session = new GuardedSession(next, plans.shared, false);
    }
    return session;
  }

  private void beforeQuery() throws SQLException {
    if (session != null) {
      session.beforeImplicitFlush();
    }
  }

  /** Returns the failure if it is checked, and otherwise throws it. */
  private SQLException failed(Exception e) {
    if (!next.isClosed()) {
      session().failed(e);
    }
    if (e instanceof SQLException sql) {
      return sql;
    }
    throw (RuntimeException) e;
  }

  private static InvalidGuardException uncounted(Plan plan) {
    return plan.refusal(
        "A cursor, a ResultHandler or RowBounds hides how many rows were written. Return a list or one row.");
  }
}
