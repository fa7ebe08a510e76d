package io.github.mybatisidempotent.internal.plugin;

import io.github.mybatisidempotent.internal.mybatis.ForwardingExecutor;
import io.github.mybatisidempotent.internal.transaction.SharedState;
import java.sql.SQLException;
import java.util.List;
import org.apache.ibatis.cache.CacheKey;
import org.apache.ibatis.cursor.Cursor;
import org.apache.ibatis.executor.BaseExecutor;
import org.apache.ibatis.executor.BatchResult;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.session.ResultHandler;
import org.apache.ibatis.session.RowBounds;
import org.jspecify.annotations.Nullable;

/** Leads queries past the second-level cache while the framework needs fresh reads. */
@SuppressWarnings("rawtypes") // Executor declares ResultHandler raw.
final class CacheBypass extends ForwardingExecutor {
  private final BaseExecutor base;
  private final SharedState shared;

  CacheBypass(Executor next, BaseExecutor base, SharedState shared) {
    super(next);
    this.base = base;
    this.shared = shared;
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
    // A query that flushes the cache must reach it, and is never answered from it.
    if (statement.getCache() == null
        || statement.isFlushCacheRequired()
        || !shared.framework().needsFreshReads()) {
      return super.query(statement, parameter, bounds, handler, key, sql);
    }
    return sql == null
        ? base.query(statement, parameter, bounds, handler)
        : base.query(statement, parameter, bounds, handler, key, sql);
  }

  @Override
  public <E> Cursor<E> queryCursor(MappedStatement statement, Object parameter, RowBounds bounds)
      throws SQLException {
    return next.queryCursor(statement, parameter, bounds);
  }

  @Override
  public int update(MappedStatement statement, @Nullable Object parameter) throws SQLException {
    return next.update(statement, parameter);
  }

  @Override
  public List<BatchResult> flushStatements() throws SQLException {
    return next.flushStatements();
  }

  @Override
  public void commit(boolean required) throws SQLException {
    next.commit(required);
  }
}
