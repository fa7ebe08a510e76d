package io.github.mybatisidempotent.internal;

import java.sql.SQLException;
import java.util.List;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/** How a method's calls run, where {@link GuardedWrite} does not run them. Thread-safe. */
interface Scheme {
  int update(
      GuardedSession session,
      Plan plan,
      MappedStatement statement,
      @Nullable Object parameter,
      Executor next)
      throws SQLException;

  /**
   * For a write with RETURNING, mapped as a select.
   *
   * @param given the SQL, if a plugin outside us has already rendered it
   */
  <E> List<E> query(
      GuardedSession session,
      Plan plan,
      MappedStatement statement,
      @Nullable Object parameter,
      @Nullable BoundSql given,
      Executor next)
      throws SQLException;
}
