package io.github.mybatisidempotent.internal.plugin;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.mybatis.ForwardingExecutor;
import io.github.mybatisidempotent.internal.mybatis.RenderedStatement;
import io.github.mybatisidempotent.internal.mybatis.StatementIds;
import io.github.mybatisidempotent.internal.shard.ShardCheck;
import io.github.mybatisidempotent.internal.sql.Mentions;
import io.github.mybatisidempotent.internal.table.PassedVersions;
import io.github.mybatisidempotent.internal.transaction.Framework;
import io.github.mybatisidempotent.internal.transaction.KeyedWork;
import io.github.mybatisidempotent.internal.version.Retry;
import io.github.mybatisidempotent.internal.write.GuardedSession;
import io.github.mybatisidempotent.internal.write.Plan;
import io.github.mybatisidempotent.internal.write.Request;
import io.github.mybatisidempotent.internal.write.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.apache.ibatis.cache.CacheKey;
import org.apache.ibatis.cursor.Cursor;
import org.apache.ibatis.executor.BaseExecutor;
import org.apache.ibatis.executor.BatchExecutor;
import org.apache.ibatis.executor.BatchResult;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlCommandType;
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
  private @Nullable CallThroughPlugins expected;

  /** The versions of the unannotated call that is passing the other plugins. */
  @Nullable PassedVersions passed;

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
      session = new GuardedSession(next, plans.shared, plans.tables, true);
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
    CallThroughPlugins outer = expected;
    expected = new CallThroughPlugins(lead, rest);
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
      tellRetry(statement, parameter);
      plans.checkTables(statement, next);
      if (expected != null && expected.isOf(statement, parameter)) {
        return expected.arrive(statement, parameter, null, null);
      }
      Planner.Planned method = plans.plan(statement, parameter);
      if (method != null) {
        return write(
            method, new Request(session(), method.plan(), statement, parameter, null, null));
      }
      if (parameter instanceof KeyCommands.Command<?> command) {
        next.clearLocalCache();
        command.run(session());
        return 0;
      }
      plans.checkServer(next);
      if (session != null && session.transaction.isOpen() && plans.mayRollBack(statement)) {
        session.beforeImplicitFlush();
        session.transaction.rolledBackUnseen();
      }
      // A later save of an object must not take an earlier one in another schema for its row's.
      if (session != null
          && session.batch != null
          && session.batch.hasGuardedCalls()
          && session.tables().choosesSchema(statement)) {
        session.flushIfBatching();
      }
      Watched watched = plans.watched(statement);
      if (watched == null) {
        plans.foundPlain(statement);
        return sendUnchecked(statement, parameter, () -> null);
      }
      WatchedCall call = new WatchedCall(watched, statement, parameter, null, plans, this::session);
      return call.update(
          passed,
          session == null ? null : session.batch,
          (sql, arguments) -> sendUnchecked(sql, arguments, call::asRendered));
    } catch (SQLException | RuntimeException e) {
      throw failed(e);
    }
  }

  /** Whether a statement can go straight to MyBatis, when there is no other plugin. */
  boolean isPlain(MappedStatement statement) {
    return session == null && plans.isPlain(statement) && KeyedWork.current() == null;
  }

  int updatePlain(MappedStatement statement, @Nullable Object parameter) throws SQLException {
    plans.shared.framework().beforeStatement();
    try {
      tellRetry(statement, parameter);
      return next.update(statement, parameter);
    } catch (SQLException | RuntimeException e) {
      throw failed(e);
    }
  }

  private int sendUnchecked(
      MappedStatement statement,
      @Nullable Object parameter,
      Supplier<@Nullable RenderedStatement> own)
      throws SQLException {
    if (session != null && ShardCheck.applies(session.transaction.connection, false)) {
      Executor atOnce = session.pastBatch(statement, false);
      return ShardCheck.around(
              session.transaction, List.of(), (sql, arguments) -> send(atOnce, sql, arguments, own))
          .send(statement, parameter);
    }
    int rows = send(next, statement, parameter, own);
    if (session != null && session.batch != null) {
      session.batch.queuedUnguarded();
    }
    return rows;
  }

  private int send(
      Executor executor,
      MappedStatement statement,
      @Nullable Object parameter,
      Supplier<@Nullable RenderedStatement> own)
      throws SQLException {
    return TextCheck.applies(plans)
        ? TextCheck.send(plans, session(), executor, statement, parameter, own)
        : executor.update(statement, parameter);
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
      tellRetry(statement, parameter);
      plans.checkTables(statement, next);
      if (expected != null && expected.isOf(statement, parameter)) {
        List<Object> returned = new ArrayList<>();
        expected.arrive(statement, parameter, sql, returned);
        return (List<E>) returned;
      }
      Planner.Planned method = plans.plan(statement, parameter);
      if (method != null && !isQueryOfAPlugin(statement)) {
        requireCountable(method.plan(), bounds, handler);
        List<Object> returned = new ArrayList<>();
        write(method, new Request(session(), method.plan(), statement, parameter, sql, returned));
        return (List<E>) returned;
      }
      Watched watched = method != null ? null : plans.watched(statement);
      if (method == null && KeyedWork.current() != null) {
        TextCheck.beforeQuery(session(), statement, parameter);
      }
      if (watched == null) {
        return read(
            statement,
            null,
            () ->
                sql == null
                    ? reads.query(statement, parameter, bounds, handler)
                    : reads.query(statement, parameter, bounds, handler, key, sql));
      }
      return new WatchedCall(watched, statement, parameter, sql, plans, this::session)
          .query(
              plan -> requireCountable(plan, bounds, handler),
              rendered ->
                  read(
                      statement,
                      rendered,
                      () ->
                          reads.query(
                              statement,
                              parameter,
                              bounds,
                              handler,
                              key != null
                                  ? key
                                  : next.createCacheKey(statement, parameter, bounds, rendered),
                              rendered)));
    } catch (SQLException | RuntimeException e) {
      throw failed(e);
    }
  }

  /** A plugin may read rows under the id of the write that it is looking at. */
  private static boolean isQueryOfAPlugin(MappedStatement statement) {
    if (statement.getSqlCommandType() != SqlCommandType.SELECT) {
      return false;
    }
    MappedStatement registered = StatementIds.find(statement.getConfiguration(), statement.getId());
    return registered != null && registered.getSqlCommandType() != SqlCommandType.SELECT;
  }

  static void requireCountable(Plan plan, RowBounds bounds, @Nullable ResultHandler handler) {
    if (handler != null || bounds.getOffset() > 0 || bounds.getLimit() < Integer.MAX_VALUE) {
      throw uncounted(plan);
    }
  }

  @Override
  public <E> Cursor<E> queryCursor(MappedStatement statement, Object parameter, RowBounds bounds)
      throws SQLException {
    plans.shared.framework().beforeStatement();
    try {
      tellRetry(statement, parameter);
      Planner.Planned method = plans.plan(statement, parameter);
      if (method != null) {
        throw uncounted(method.plan());
      }
      Watched watched = plans.watched(statement);
      MappedStatement toSend =
          watched == null
              ? statement
              : new WatchedCall(watched, statement, parameter, null, plans, this::session)
                  .forCursor(GuardedExecutor::uncounted);
      return read(
          statement,
          watched == null ? null : toSend.getBoundSql(parameter),
          () -> next.queryCursor(toSend, parameter, bounds));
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
    if (!next.isClosed()) {
      Retry.beforeCommit(next);
    }
    try {
      if (session == null) {
        next.commit(required);
      } else {
        session.commit(required);
      }
      tellRetryOfEnd(required);
    } catch (SQLException | RuntimeException e) {
      throw failed(e);
    }
  }

  @Override
  public void rollback(boolean required) throws SQLException {
    tellRetryOfEnd(required);
    if (session == null) {
      next.rollback(required);
    } else {
      session.rollback(required);
    }
  }

  @Override
  public void close(boolean forceRollback) {
    tellRetryOfEnd(true);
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
      session = new GuardedSession(next, plans.shared, plans.tables, false);
    }
    return session;
  }

  private void tellRetry(MappedStatement statement, @Nullable Object parameter)
      throws SQLException {
    Retry retry = Retry.current();
    if (retry != null) {
      retry.beforeStatement(
          next.getTransaction(),
          statement,
          parameter,
          plans.shared.turns,
          () -> {
            session().beforeImplicitFlush();
            return session().connection();
          });
    }
  }

  /** Refuses a statement that asks about a write on a connection that the session has left. */
  void checkConnectionState(MappedStatement statement, @Nullable Object parameter) {
    if (session != null && session.left != null) {
      session.left.check(statement, parameter);
    }
  }

  private void tellRetryOfEnd(boolean ends) {
    if (ends && !next.isClosed()) {
      Retry.transactionEnds(next);
    }
  }

  /** {@code rendered} is null for a statement that is not watched. */
  private <T> T read(
      MappedStatement statement, @Nullable BoundSql rendered, TextCheck.Query<T> query)
      throws SQLException {
    plans.checkServer(next);
    if (session != null) {
      session.beforeImplicitFlush();
    }
    boolean mayBeLedElsewhere =
        !plans.shared.plugins.others().isEmpty()
            && (rendered == null
                ? plans.mayWrite(statement)
                : Mentions.mayOverwrite(rendered.getSql()));
    return mayBeLedElsewhere
        ? TextCheck.query(
            session(),
            next,
            statement,
            rendered == null ? null : new RenderedStatement(statement, rendered),
            query)
        : query.run();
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
