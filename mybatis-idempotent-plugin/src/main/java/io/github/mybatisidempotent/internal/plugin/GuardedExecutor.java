package io.github.mybatisidempotent.internal.plugin;

import io.github.mybatisidempotent.IdempotencyException;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.mybatis.PluginChain;
import io.github.mybatisidempotent.internal.mybatis.SessionEscape;
import io.github.mybatisidempotent.internal.shard.ShardCheck;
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
import org.apache.ibatis.reflection.MetaObject;
import org.apache.ibatis.session.ResultHandler;
import org.apache.ibatis.session.RowBounds;
import org.apache.ibatis.transaction.Transaction;
import org.jspecify.annotations.Nullable;

/**
 * Our link in a session's chain of executors. It routes annotated statements and passes on the
 * rest.
 */
@SuppressWarnings("rawtypes") // Executor declares ResultHandler raw.
final class GuardedExecutor implements Executor, PluginChain.OurExecutor {
  private final Executor next;
  private final Plans plans;

  /** False for lazy loads, which do not come through a session. */
  private final boolean calledBySession;

  /** Made at the first guarded work, so that other sessions pay nothing for it. */
  private @Nullable GuardedSession session;

  private GuardedExecutor(
      Executor next, Plans plans, @Nullable GuardedSession session, boolean calledBySession) {
    this.next = next;
    this.plans = plans;
    this.session = session;
    this.calledBySession = calledBySession;
  }

  static Executor wrap(Executor next, BaseExecutor base, Plans plans) {
    GuardedSession session = null;
    if (base instanceof BatchExecutor) {
      session = new GuardedSession(next, plans.shared, true);
      // A lazy load flushes too, and goes round every plugin.
      base.setExecutorWrapper(
          new GuardedExecutor(MyBatisInternals.wrapper(base), plans, session, false));
    }
    return new GuardedExecutor(next, plans, session, true);
  }

  @Override
  public Executor next() {
    return next;
  }

  @Override
  public int update(MappedStatement statement, @Nullable Object parameter) throws SQLException {
    try {
      Planner.Planned method = plans.plan(statement);
      if (method != null) {
        return write(
            method, new Request(session(), method.plan(), statement, parameter, null, null));
      }
      if (parameter instanceof KeyCommands.Command<?> command) {
        next.clearLocalCache();
        command.run(session(), statement);
        return 0;
      }
      if (session != null && ShardCheck.applies(session.transaction.connection, false)) {
        Executor atOnce = session.pastBatch(statement, false);
        return ShardCheck.around(session.transaction, List.of(), atOnce::update)
            .send(statement, parameter);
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
  public <E> List<E> query(
      MappedStatement statement,
      Object parameter,
      RowBounds bounds,
      @Nullable ResultHandler handler)
      throws SQLException {
    return query(statement, parameter, bounds, handler, null, null);
  }

  @Override
  public <E> List<E> query(
      MappedStatement statement,
      Object parameter,
      RowBounds bounds,
      @Nullable ResultHandler handler,
      @Nullable CacheKey key,
      @Nullable BoundSql sql)
      throws SQLException {
    try {
      Planner.Planned method = plans.plan(statement);
      if (method != null) {
        if (handler != null || bounds.getOffset() > 0 || bounds.getLimit() < Integer.MAX_VALUE) {
          throw uncounted(method.plan());
        }
        List<Object> returned = new ArrayList<>();
        write(method, new Request(session(), method.plan(), statement, parameter, sql, returned));
        @SuppressWarnings("unchecked") // As in MyBatis, the statement's result map gives the type.
        List<E> rows = (List<E>) returned;
        return rows;
      }
      beforeQuery();
      return sql == null
          ? next.query(statement, parameter, bounds, handler)
          : next.query(statement, parameter, bounds, handler, key, sql);
    } catch (SQLException | RuntimeException e) {
      throw failed(e);
    }
  }

  @Override
  public <E> Cursor<E> queryCursor(MappedStatement statement, Object parameter, RowBounds bounds)
      throws SQLException {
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

  @Override
  public CacheKey createCacheKey(
      MappedStatement statement, Object parameter, RowBounds bounds, BoundSql sql) {
    return next.createCacheKey(statement, parameter, bounds, sql);
  }

  @Override
  public boolean isCached(MappedStatement statement, CacheKey key) {
    return next.isCached(statement, key);
  }

  @Override
  public void clearLocalCache() {
    next.clearLocalCache();
  }

  @Override
  public void deferLoad(
      MappedStatement statement, MetaObject result, String property, CacheKey key, Class<?> type) {
    next.deferLoad(statement, result, property, key, type);
  }

  @Override
  public Transaction getTransaction() {
    return next.getTransaction();
  }

  @Override
  public boolean isClosed() {
    return next.isClosed();
  }

  @Override
  public void setExecutorWrapper(Executor executor) {
    next.setExecutorWrapper(executor);
  }

  private int write(Planner.Planned method, Request request) throws SQLException {
    // A duplicate never reaches the executor, and the caller will now look for the first row.
    if (method.plan().dedup != null || method.plan().version == null) {
      next.clearLocalCache();
    }
    return new Write(method.writers().of(request)).run();
  }

  private GuardedSession session() {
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
      session().transaction.failed(e);
    }
    if (e instanceof SQLException sql) {
      return sql;
    }
    throw calledBySession && e instanceof IdempotencyException ours
        ? new SessionEscape(ours)
        : (RuntimeException) e;
  }

  private static InvalidGuardException uncounted(Plan plan) {
    return plan.refusal(
        "A cursor, a ResultHandler or RowBounds hides how many rows were written. Return a list or one row.");
  }
}
