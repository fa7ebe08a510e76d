package io.github.mybatisidempotent.internal.mybatis;

import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.ibatis.executor.BaseExecutor;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.executor.SimpleExecutor;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.ResultMap;
import org.apache.ibatis.mapping.ResultMapping;
import org.apache.ibatis.mapping.SqlCommandType;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.RowBounds;
import org.apache.ibatis.transaction.Transaction;

/** A session's chain of executors, and further ones that go through the same plugins. */
public final class PluginChain {
  /** Marks our interceptor. */
  public interface OurPlugin {}

  /** Marks our link in a chain. */
  public interface OurExecutor {
    Executor next();
  }

  private PluginChain() {}

  /** Looks through other wrappers, down to our own executor or else to MyBatis's. */
  public static Executor innermost(Executor executor) {
    Executor current = executor;
    while (!(current instanceof BaseExecutor || current instanceof OurExecutor)) {
      current = MyBatisInternals.wrappedBy(current);
    }
    return current;
  }

  /** Wraps an executor in the plugins inside ours, for a call that has passed the outer ones. */
  public static Executor inside(Configuration configuration, Executor executor) {
    return wrap(
        executor,
        configuration.getInterceptors().stream()
            .takeWhile(plugin -> !(plugin instanceof OurPlugin)));
  }

  /**
   * Runs a query of ours that belongs to a write. It goes through every other plugin under the
   * write's id, so that they apply the rules that they applied to the write.
   */
  public static <E> List<E> select(
      Transaction transaction,
      MappedStatement write,
      SqlBuilder query,
      Class<?> rowType,
      ResultMapping... columns)
      throws SQLException {
    Configuration configuration = write.getConfiguration();
    String id = write.getId();
    ResultMap rows =
        new ResultMap.Builder(configuration, id, rowType, List.of(columns), false).build();
    MappedStatement select =
        new MappedStatement.Builder(
                configuration, id, unused -> query.build(), SqlCommandType.SELECT)
            .resultMaps(List.of(rows))
            .timeout(write.getTimeout())
            .build();
    // The executor is never closed, since that would close the session's connection.
    return wrap(
            new SimpleExecutor(configuration, transaction),
            configuration.getInterceptors().stream()
                .filter(plugin -> !(plugin instanceof OurPlugin) && !isPageHelper(plugin)))
        .query(select, query.parameter, RowBounds.DEFAULT, Executor.NO_RESULT_HANDLER);
  }

  private static Executor wrap(Executor executor, Stream<Interceptor> plugins) {
    Object chain = executor;
    for (Interceptor plugin : plugins.toList()) {
      chain = plugin.plugin(chain);
    }
    return (Executor) chain;
  }

  /** It pages whichever query comes next on the thread, and that page is meant for the caller's. */
  private static boolean isPageHelper(Interceptor plugin) {
    return Stream.<Class<?>>iterate(plugin.getClass(), Objects::nonNull, Class::getSuperclass)
        .anyMatch(type -> type.getName().startsWith("com.github.pagehelper."));
  }
}
