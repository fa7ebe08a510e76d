package io.github.mybatisidempotent.internal;

import io.github.mybatisidempotent.IdempotencyException;
import io.github.mybatisidempotent.internal.dedup.DedupTable;
import java.lang.ref.WeakReference;
import org.apache.ibatis.executor.BaseExecutor;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.executor.keygen.NoKeyGenerator;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/** The interceptor's workings, kept out of the API. It wraps executors and nothing else. */
public abstract class ExecutorPlugin implements Interceptor {
  private static final String GUARDS = "mybatis-idempotent:Guards";

  private volatile boolean inUse;

  /**
   * Nearly every interceptor serves one configuration, and so skips the look-up at each session.
   */
  private volatile WeakReference<@Nullable Guards> first = new WeakReference<>(null);

  private volatile String table = DedupTable.DEFAULT_NAME;

  protected ExecutorPlugin() {}

  protected final void useTable(String name) {
    if (inUse) {
      throw new IllegalStateException(
          "IdempotentInterceptor is already in use. Set its options first.");
    }
    table = name;
  }

  final Guards guards(Configuration configuration) {
    Guards usual = first.get();
    if (usual != null && usual.configuration == configuration) {
      return usual;
    }
    if (!configuration.hasKeyGenerator(GUARDS)) {
      synchronized (configuration) {
        if (!configuration.hasKeyGenerator(GUARDS)) {
          inUse = true;
          configuration.addKeyGenerator(GUARDS, new Keeper(new Guards(configuration, table)));
        }
      }
    }
    Guards guards = ((Keeper) configuration.getKeyGenerator(GUARDS)).guards;
    if (usual == null) {
      first = new WeakReference<>(guards);
    }
    return guards;
  }

  /**
   * Stores our state in the configuration, which has no registry for such things, so that a shared
   * interceptor keeps no configuration alive. No statement uses it as a key generator.
   */
  private static final class Keeper extends NoKeyGenerator {
    final Guards guards;

    Keeper(Guards guards) {
      this.guards = guards;
    }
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
