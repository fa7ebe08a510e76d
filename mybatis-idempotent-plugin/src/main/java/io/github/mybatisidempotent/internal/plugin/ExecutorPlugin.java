package io.github.mybatisidempotent.internal.plugin;

import io.github.mybatisidempotent.IdempotencyException;
import io.github.mybatisidempotent.internal.dedup.DedupTable;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.mybatis.MyBatisVersion;
import io.github.mybatisidempotent.internal.mybatis.PluginChain;
import io.github.mybatisidempotent.internal.mybatis.SessionEscape;
import io.github.mybatisidempotent.internal.table.TableSettings;
import java.lang.ref.WeakReference;
import java.util.function.UnaryOperator;
import org.apache.ibatis.executor.BaseExecutor;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.executor.keygen.NoKeyGenerator;
import org.apache.ibatis.executor.resultset.DefaultResultSetHandler;
import org.apache.ibatis.executor.statement.RoutingStatementHandler;
import org.apache.ibatis.scripting.defaults.DefaultParameterHandler;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/** The interceptor's workings, kept out of the API. It wraps executors and nothing else. */
public final class ExecutorPlugin {
  private static final String PLANS = "mybatis-idempotent:Plans";

  private volatile boolean inUse;

  /**
   * Nearly every interceptor serves one configuration, and so skips the look-up at each session.
   */
  private volatile WeakReference<@Nullable Plans> first = new WeakReference<>(null);

  private volatile String table = DedupTable.DEFAULT_NAME;

  private volatile TableSettings settings = TableSettings.NONE;

  public ExecutorPlugin() {
    MyBatisVersion.check();
  }

  public void useTable(String name) {
    requireUnused();
    table = name;
  }

  public void declare(UnaryOperator<TableSettings> change) {
    requireUnused();
    settings = change.apply(settings);
  }

  private void requireUnused() {
    if (inUse) {
      throw new IllegalStateException(
          "IdempotentInterceptor is already in use. Set its options first.");
    }
  }

  private Plans plans(Configuration configuration) {
    Plans usual = first.get();
    if (usual != null && usual.shared.configuration == configuration) {
      return usual;
    }
    if (!configuration.hasKeyGenerator(PLANS)) {
      synchronized (configuration) {
        if (!configuration.hasKeyGenerator(PLANS)) {
          configuration.addKeyGenerator(PLANS, new Keeper(new Plans(configuration, table)));
        }
      }
    }
    Plans plans = ((Keeper) configuration.getKeyGenerator(PLANS)).plans;
    inUse = true;
    if (!settings.equals(TableSettings.NONE)) {
      plans.declare(settings);
    }
    if (usual == null) {
      first = new WeakReference<>(plans);
    }
    return plans;
  }

  /**
   * Stores our state in the configuration, which has no registry for such things, so that a shared
   * interceptor keeps no configuration alive. No statement uses it as a key generator.
   */
  private static final class Keeper extends NoKeyGenerator {
    final Plans plans;

    Keeper(Plans plans) {
      this.plans = plans;
    }
  }

  /** Wraps an executor. Given a configuration, it answers with that configuration's plans. */
  public Object plugin(Object target) {
    // These come with every statement, and a test for an interface is slow when it fails.
    if (target instanceof RoutingStatementHandler
        || target instanceof DefaultParameterHandler
        || target instanceof DefaultResultSetHandler) {
      return target;
    }
    if (!(target instanceof Executor executor)) {
      return target instanceof Configuration configuration ? plans(configuration) : target;
    }
    try {
      BaseExecutor base = PluginChain.base(executor);
      Plans plans = plans(MyBatisInternals.configuration(base));
      plans.checkMappers();
      PluginChain others = plans.shared.plugins;
      if (others.others().isEmpty()) {
        GuardedExecutor beneath =
            GuardedExecutor.wrap(
                executor instanceof EntryExecutor ? PluginChain.unwrap(executor) : executor,
                base,
                plans);
        return new EntryExecutor(beneath, beneath);
      }
      // The wrappers made so far are dropped, since ours has to stand beneath them too.
      GuardedExecutor beneath = GuardedExecutor.wrap(PluginChain.unwrap(executor), base, plans);
      return new EntryExecutor(others.around(beneath), beneath);
    } catch (IdempotencyException e) {
      throw new SessionEscape(e);
    }
  }
}
