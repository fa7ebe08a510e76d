package io.github.mybatisidempotent.internal.mybatis;

import java.sql.SQLException;
import java.util.List;
import org.apache.ibatis.cache.CacheKey;
import org.apache.ibatis.cursor.Cursor;
import org.apache.ibatis.executor.BaseExecutor;
import org.apache.ibatis.executor.BatchResult;
import org.apache.ibatis.executor.CachingExecutor;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.session.ResultHandler;
import org.apache.ibatis.session.RowBounds;

/**
 * Shows one of our executors to the innermost plugin as the {@link CachingExecutor} that it would
 * have without us, since plugins test for that class and read its delegate. Whatever is not
 * overridden goes to that delegate, as it would anyway.
 */
@SuppressWarnings("rawtypes") // Executor declares ResultHandler raw.
final class CachingFace extends CachingExecutor {
  final Executor next;

  CachingFace(Executor next, BaseExecutor base) {
    super(base);
    this.next = next;
  }

  @Override
  public int update(MappedStatement statement, Object parameter) throws SQLException {
    return next.update(statement, parameter);
  }

  @Override
  public <E> List<E> query(
      MappedStatement statement, Object parameter, RowBounds bounds, ResultHandler handler)
      throws SQLException {
    return next.query(statement, parameter, bounds, handler);
  }

  @Override
  public <E> List<E> query(
      MappedStatement statement,
      Object parameter,
      RowBounds bounds,
      ResultHandler handler,
      CacheKey key,
      BoundSql sql)
      throws SQLException {
    return next.query(statement, parameter, bounds, handler, key, sql);
  }

  @Override
  public <E> Cursor<E> queryCursor(MappedStatement statement, Object parameter, RowBounds bounds)
      throws SQLException {
    return next.queryCursor(statement, parameter, bounds);
  }

  @Override
  public List<BatchResult> flushStatements() throws SQLException {
    return next.flushStatements();
  }

  @Override
  public void commit(boolean required) throws SQLException {
    next.commit(required);
  }

  @Override
  public void rollback(boolean required) throws SQLException {
    next.rollback(required);
  }

  @Override
  public void close(boolean forceRollback) {
    next.close(forceRollback);
  }
}
