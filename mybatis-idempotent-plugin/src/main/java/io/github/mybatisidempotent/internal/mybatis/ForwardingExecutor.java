package io.github.mybatisidempotent.internal.mybatis;

import java.sql.SQLException;
import java.util.List;
import org.apache.ibatis.cache.CacheKey;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.reflection.MetaObject;
import org.apache.ibatis.session.ResultHandler;
import org.apache.ibatis.session.RowBounds;
import org.apache.ibatis.transaction.Transaction;
import org.jspecify.annotations.Nullable;

/** What our links in a chain of executors pass on unseen. */
@SuppressWarnings("rawtypes") // Executor declares ResultHandler raw.
public abstract class ForwardingExecutor implements Executor {
  protected final Executor next;

  protected ForwardingExecutor(Executor next) {
    this.next = next;
  }

  @Override
  public final <E> List<E> query(
      MappedStatement statement,
      Object parameter,
      RowBounds bounds,
      @Nullable ResultHandler handler)
      throws SQLException {
    return query(statement, parameter, bounds, handler, null, null);
  }

  /** The key and the SQL are null unless a plugin has rendered the statement already. */
  @Override
  public <E> List<E> query(
      MappedStatement statement,
      Object parameter,
      RowBounds bounds,
      @Nullable ResultHandler handler,
      @Nullable CacheKey key,
      @Nullable BoundSql sql)
      throws SQLException {
    return sql == null
        ? next.query(statement, parameter, bounds, handler)
        : next.query(statement, parameter, bounds, handler, key, sql);
  }

  @Override
  public void rollback(boolean required) throws SQLException {
    next.rollback(required);
  }

  @Override
  public void close(boolean forceRollback) {
    next.close(forceRollback);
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
}
