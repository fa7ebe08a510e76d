package io.github.mybatisidempotent;

import io.github.mybatisidempotent.internal.dedup.DedupTable;
import io.github.mybatisidempotent.internal.mybatis.PluginChain;
import io.github.mybatisidempotent.internal.plugin.ExecutorPlugin;
import java.util.Properties;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Invocation;

/**
 * The plugin. Register it once, and annotated mapper methods are protected:
 *
 * <pre>{@code
 * configuration.addInterceptor(new IdempotentInterceptor());
 * }</pre>
 *
 * <p>It is thread-safe, and one instance may serve several configurations. If a configuration has
 * two, the first one acts.
 */
public final class IdempotentInterceptor implements Interceptor, PluginChain.OurPlugin {
  private static final String DEDUP_TABLE = "dedupTable";

  private final ExecutorPlugin plugin = new ExecutorPlugin();

  /** Creates the plugin with default options. */
  public IdempotentInterceptor() {}

  /** Returns a builder, for other options than the defaults. */
  public static Builder builder() {
    return new Builder();
  }

  /**
   * Takes the properties of a {@code <plugin>} element. The only one is {@code dedupTable}.
   *
   * @throws IllegalArgumentException for an unknown property or a bad value
   * @throws IllegalStateException if the plugin is already in use
   */
  @Override
  public void setProperties(Properties properties) {
    for (String name : properties.stringPropertyNames()) {
      if (!name.strip().equalsIgnoreCase(DEDUP_TABLE)) {
        throw new IllegalArgumentException(
            "IdempotentInterceptor has no property '"
                + name
                + "'. Its one property is "
                + DEDUP_TABLE
                + ".");
      }
      plugin.useTable(DedupTable.checkName(properties.getProperty(name)));
    }
  }

  @Override
  public Object plugin(Object target) {
    return plugin.plugin(target);
  }

  /**
   * Not called: {@link #plugin(Object)} returns a plain wrapper, which is far cheaper than a proxy.
   */
  @Override
  public Object intercept(Invocation invocation) throws Throwable {
    return invocation.proceed();
  }

  /** Collects options. Not thread-safe. */
  public static final class Builder {
    private String dedupTable = DedupTable.DEFAULT_NAME;

    private Builder() {}

    /**
     * Names the dedup table. The default is {@code idempotent_key}.
     *
     * @throws IllegalArgumentException unless it is an unquoted identifier, with or without a
     *     schema
     */
    public Builder dedupTable(String name) {
      dedupTable = DedupTable.checkName(name);
      return this;
    }

    /** Returns a new plugin with these options. */
    public IdempotentInterceptor build() {
      IdempotentInterceptor interceptor = new IdempotentInterceptor();
      interceptor.plugin.useTable(dedupTable);
      return interceptor;
    }
  }
}
