package io.github.mybatisidempotent.internal.plugin;

import io.github.mybatisidempotent.IdempotencyException;
import io.github.mybatisidempotent.internal.mybatis.ForwardingExecutor;
import io.github.mybatisidempotent.internal.mybatis.SessionEscape;
import io.github.mybatisidempotent.internal.table.PassedVersions;
import io.github.mybatisidempotent.internal.transaction.Framework;
import io.github.mybatisidempotent.internal.write.LentConnection;
import io.github.mybatisidempotent.internal.write.Request;
import io.github.mybatisidempotent.internal.write.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.apache.ibatis.cache.CacheKey;
import org.apache.ibatis.cursor.Cursor;
import org.apache.ibatis.executor.BatchResult;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.reflection.ExceptionUtil;
import org.apache.ibatis.session.ResultHandler;
import org.apache.ibatis.session.RowBounds;
import org.apache.ibatis.transaction.Transaction;
import org.jspecify.annotations.Nullable;

/**
 * Stands between a session and all plugins. It starts annotated calls while their arguments are as
 * the caller passed them, and gets our exceptions out of the session.
 */
@SuppressWarnings("rawtypes") // Executor declares ResultHandler raw.
final class EntryExecutor extends ForwardingExecutor {
  private final GuardedExecutor beneath;

  /** {@code next} is {@code beneath}, with any other plugins around it. */
  EntryExecutor(Executor next, GuardedExecutor beneath) {
    super(next);
    this.beneath = beneath;
  }

  @Override
  public int update(MappedStatement statement, @Nullable Object parameter) throws SQLException {
    try {
      beneath.checkConnectionState(statement, parameter);
      int rows;
      if (next == beneath) {
        rows =
            beneath.isPlain(statement)
                ? beneath.updatePlain(statement, parameter)
                : beneath.update(statement, parameter);
      } else {
        Planner.Planned method = beneath.plans.plan(statement, parameter);
        rows =
            method == null ? pass(statement, parameter) : write(method, statement, parameter, null);
      }
      if (rows != 0) {
        afterWrite();
      }
      return rows;
    } catch (RuntimeException e) {
      throw escaping(e);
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
    try {
      beneath.checkConnectionState(statement, parameter);
      Planner.Planned method = beneath.plans.plan(statement, parameter);
      List<E> rows;
      if (method == null || next == beneath) {
        rows = super.query(statement, parameter, bounds, handler, key, sql);
      } else {
        GuardedExecutor.requireCountable(method.plan(), bounds, handler);
        List<Object> returned = new ArrayList<>();
        write(method, statement, parameter, returned);
        rows = (List<E>) returned;
      }
      if (method != null && !rows.isEmpty()) {
        afterWrite();
      }
      return rows;
    } catch (RuntimeException e) {
      throw escaping(e);
    }
  }

  /** A plugin may change a version that a declared table is going to check. */
  private int pass(MappedStatement statement, @Nullable Object parameter) throws SQLException {
    Watched watched = beneath.plans.watched(statement);
    if (watched == null || watched.watch == null || !watched.watch.mayCheck) {
      return next.update(statement, parameter);
    }
    PassedVersions outer = beneath.passed;
    PassedVersions passed = beneath.plans.tables.get().passed(statement, parameter);
    beneath.passed = passed;
    try {
      return next.update(statement, parameter);
    } catch (SQLException | RuntimeException e) {
      passed.takeBackRaises(null);
      throw e;
    } finally {
      beneath.passed = outer;
    }
  }

  private void afterWrite() throws SQLException {
    Framework framework = beneath.plans.shared.framework();
    if (framework != Framework.NONE) {
      framework.afterWrite(next.getTransaction());
    }
  }

  private int write(
      Planner.Planned method,
      MappedStatement statement,
      @Nullable Object parameter,
      @Nullable List<Object> returned)
      throws SQLException {
    Request request =
        new Request(beneath.session(), method.plan(), statement, parameter, null, returned);
    // A write with a version of its own puts that back itself.
    PassedVersions passed =
        method.plan().version == null
            ? beneath.plans.tables.get().passed(statement, parameter)
            : null;
    try {
      return new Write(method.writers().of(request))
          .run((lead, rest) -> beneath.passPlugins(next, lead, rest));
    } catch (SQLException | RuntimeException e) {
      if (passed != null) {
        passed.takeBackRaises(null);
      }
      throw e;
    }
  }

  @Override
  public <E> Cursor<E> queryCursor(MappedStatement statement, Object parameter, RowBounds bounds)
      throws SQLException {
    try {
      beneath.checkConnectionState(statement, parameter);
      return next.queryCursor(statement, parameter, bounds);
    } catch (RuntimeException e) {
      throw escaping(e);
    }
  }

  @Override
  public List<BatchResult> flushStatements() throws SQLException {
    try {
      return next.flushStatements();
    } catch (RuntimeException e) {
      throw escaping(e);
    }
  }

  @Override
  public void commit(boolean required) throws SQLException {
    try {
      next.commit(required);
    } catch (RuntimeException e) {
      throw escaping(e);
    }
  }

  /** A session asks for this only to hand its connection to the caller. */
  @Override
  public Transaction getTransaction() {
    Transaction transaction = next.getTransaction();
    return beneath.plans.protectsCalls()
        ? new LentConnection(transaction, beneath.session())
        : transaction;
  }

  /** A plugin's own proxy may have wrapped one of our exceptions. */
  private static RuntimeException escaping(RuntimeException e) {
    return ExceptionUtil.unwrapThrowable(e) instanceof IdempotencyException ours
        ? new SessionEscape(ours)
        : e;
  }
}
