package io.github.mybatisidempotent.internal.mybatis;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.ibatis.executor.BaseExecutor;
import org.apache.ibatis.executor.CachingExecutor;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.executor.statement.StatementHandler;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.ResultMap;
import org.apache.ibatis.mapping.SqlCommandType;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Intercepts;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.RowBounds;

/**
 * The other plugins of one configuration. Wherever ours is registered, a call's arguments are read
 * above all of them, and its statement is sent beneath all of them. Thread-safe.
 */
public final class PluginChain {
  /** Marks our interceptor. */
  public interface OurPlugin {}

  /** Marks an interceptor that wraps nothing, and keeps its place. */
  public interface Bystander {}

  private record Others(int registered, List<Interceptor> plugins, boolean rewrite) {}

  private final Configuration configuration;
  private final List<Interceptor> registered;
  private volatile Others others = new Others(-1, List.of(), false);

  public PluginChain(Configuration configuration) {
    this.configuration = configuration;
    this.registered = MyBatisInternals.interceptors(configuration);
  }

  /** In their order of registration. */
  public List<Interceptor> others() {
    Others known = others;
    return known.registered == registered.size() ? known.plugins : moveOursLast();
  }

  /** Whether one of them may change a statement's SQL after it has left our executor. */
  public boolean mayRewrite() {
    return !others().isEmpty() && others.rewrite;
  }

  private static boolean seesHandlers(Interceptor plugin) {
    Intercepts points = plugin.getClass().getAnnotation(Intercepts.class);
    return points == null
        || Stream.of(points.value()).anyMatch(point -> point.type() == StatementHandler.class);
  }

  /**
   * MyBatis lets the last plugin stand outermost. It may be going through the list right now, so
   * only its entries are replaced, from the end: then every pass ends with ours, which builds the
   * whole chain anew.
   */
  private synchronized List<Interceptor> moveOursLast() {
    List<Interceptor> acting = new ArrayList<>(registered);
    int size = acting.size();
    acting.removeIf(Bystander.class::isInstance);
    acting.sort(Comparator.comparing(OurPlugin.class::isInstance));
    for (int i = size - 1, next = acting.size() - 1; i >= 0; i--) {
      if (!(registered.get(i) instanceof Bystander)) {
        registered.set(i, acting.get(next--));
      }
    }
    acting.removeIf(OurPlugin.class::isInstance);
    others =
        new Others(size, List.copyOf(acting), acting.stream().anyMatch(PluginChain::seesHandlers));
    return others.plugins;
  }

  /** Looks through every plugin's wrapper, down to the executor that MyBatis made. */
  public static Executor unwrap(Executor executor) {
    Executor current = executor;
    while (current instanceof CachingFace
        || !(current instanceof BaseExecutor || current instanceof CachingExecutor)) {
      current =
          current instanceof CachingFace face
              ? face.next
              : current instanceof ForwardingExecutor ours
                  ? ours.next
                  : MyBatisInternals.wrappedBy(current);
    }
    return current;
  }

  /** Also looks through the second-level cache. */
  public static BaseExecutor base(Executor executor) {
    Executor own = unwrap(executor);
    return own instanceof BaseExecutor base ? base : base(MyBatisInternals.wrappedBy(own));
  }

  /** Wraps an executor in all the other plugins. */
  public Executor around(Executor executor) {
    if (others().isEmpty() || !configuration.isCacheEnabled()) {
      return wrap(executor, others().stream());
    }
    BaseExecutor base = base(executor);
    Executor nested = MyBatisInternals.wrapper(base);
    Executor face = new CachingFace(executor, base);
    base.setExecutorWrapper(nested); // The face's constructor has put itself there.
    Executor wrapped = wrap(face, others().stream());
    return wrapped == face ? executor : wrapped;
  }

  /**
   * Passes a query of ours that belongs to a write to an executor. It goes through every other
   * plugin under the write's id, so that they apply the rules that they applied to the write.
   */
  public void select(Executor executor, MappedStatement write, BoundSql query) throws SQLException {
    String id = write.getId();
    ResultMap rows = new ResultMap.Builder(configuration, id, Integer.class, List.of()).build();
    MappedStatement select =
        new MappedStatement.Builder(configuration, id, unused -> query, SqlCommandType.SELECT)
            .resultMaps(List.of(rows))
            .build();
    wrap(executor, others().stream().filter(plugin -> !isPageHelper(plugin)))
        .query(select, query.getParameterObject(), RowBounds.DEFAULT, Executor.NO_RESULT_HANDLER);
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
