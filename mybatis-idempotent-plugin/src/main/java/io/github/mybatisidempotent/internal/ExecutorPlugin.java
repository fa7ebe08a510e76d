package io.github.mybatisidempotent.internal;

import io.github.mybatisidempotent.IdempotencyException;
import io.github.mybatisidempotent.internal.dedup.DedupTable;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.ibatis.executor.BaseExecutor;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.session.Configuration;

/** The interceptor's workings, kept out of the API. It wraps executors and nothing else. */
public abstract class ExecutorPlugin implements Interceptor {
  private final Map<Configuration, Guards> guards = new ConcurrentHashMap<>();
  private volatile String table = DedupTable.DEFAULT_NAME;

  protected ExecutorPlugin() {}

  protected final void useTable(String name) {
    if (!guards.isEmpty()) {
      throw new IllegalStateException(
          "IdempotentInterceptor is already in use. Set its options first.");
    }
    table = name;
  }

  final Guards guards(Configuration configuration) {
    Guards known = guards.get(configuration);
    return known != null ? known : guards.computeIfAbsent(configuration, c -> new Guards(c, table));
  }

  @Override
  public final Object plugin(Object target) {
    if (!(target instanceof Executor executor)) {
      return target;
    }
    try {
      if (!(MyBatisInternals.innermost(executor) instanceof BaseExecutor base)) {
        return target; // Registered twice.
      }
      Guards shared = guards(MyBatisInternals.configuration(base));
      shared.checkMappers();
      return GuardedExecutor.wrap(executor, base, shared);
    } catch (IdempotencyException e) {
      throw new SessionEscape(e);
    }
  }

  /** Not called: {@link #plugin} returns a plain wrapper, which is far cheaper than a proxy. */
  @Override
  public final Object intercept(Invocation invocation) throws Throwable {
    return invocation.proceed();
  }
}
