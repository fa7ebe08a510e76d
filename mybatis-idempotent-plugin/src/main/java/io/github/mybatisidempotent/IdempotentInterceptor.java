package io.github.mybatisidempotent;

import io.github.mybatisidempotent.internal.dedup.DedupTable;
import io.github.mybatisidempotent.internal.mybatis.PluginChain;
import io.github.mybatisidempotent.internal.plugin.ExecutorPlugin;
import io.github.mybatisidempotent.internal.table.TableSettings;
import java.util.Locale;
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

  private final ExecutorPlugin plugin = new ExecutorPlugin();

  /** Creates the plugin with default options. */
  public IdempotentInterceptor() {}

  /** Returns a builder, for other options than the defaults. */
  public static Builder builder() {
    return new Builder();
  }

  /**
   * Takes the properties of a {@code <plugin>} element, which are named as the {@link Builder}'s
   * methods are.
   *
   * @throws IllegalArgumentException for an unknown property or a bad value
   * @throws IllegalStateException if the plugin is already in use
   */
  @Override
  public void setProperties(Properties properties) {
    for (String name : properties.stringPropertyNames()) {
      String value = properties.getProperty(name);
      switch (name.strip().toLowerCase(Locale.ROOT)) {
        case "deduptable" -> plugin.useTable(DedupTable.checkName(value));
        case "versionedtables" -> plugin.declare(settings -> settings.withTables(value));
        case "versionedentities" ->
            plugin.declare(settings -> settings.withEntities(flag(name, value)));
        case "raiseonnullversion" -> plugin.declare(settings -> settings.withRaiseOnNull(value));
        case "versionignored" -> plugin.declare(settings -> settings.withIgnored(value));
        default ->
            throw new IllegalArgumentException(
                "IdempotentInterceptor has no property '"
                    + name
                    + "'. It has dedupTable, versionedTables, versionedEntities, raiseOnNullVersion and versionIgnored.");
      }
    }
  }

  private static boolean flag(String name, String value) {
    if (!value.strip().matches("(?i)true|false")) {
      throw new IllegalArgumentException(name + " is '" + value + "'. Write true or false.");
    }
    return Boolean.parseBoolean(value.strip());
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

    private TableSettings tables = TableSettings.NONE;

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

    /**
     * Declares tables whose writes are all guarded, with no annotation. Each text may hold several,
     * with commas between. A table is written as {@code orders}, {@code orders:column} or {@code
     * orders:column:property}; by default both are named {@code version}.
     *
     * @throws IllegalArgumentException for anything else
     */
    public Builder versionedTables(String... tables) {
      this.tables = this.tables.withTables(tables);
      return this;
    }

    /**
     * Declares the table of every entity that has the version annotation of MyBatis-Plus,
     * MyBatis-Flex or tk.mybatis. It is off by default.
     */
    public Builder versionedEntities(boolean declared) {
      tables = tables.withEntities(declared);
      return this;
    }

    /**
     * Names declared tables, or {@code *} for all, where a write from an object whose version is
     * null raises the row's version unchecked. By default such a write is refused.
     */
    public Builder raiseOnNullVersion(String... tables) {
      this.tables = this.tables.withRaiseOnNull(tables);
      return this;
    }

    /** Has the statements with these full ids left as written, as {@link VersionIgnored} does. */
    public Builder versionIgnored(String... statementIds) {
      tables = tables.withIgnored(statementIds);
      return this;
    }

    /** Returns a new plugin with these options. */
    public IdempotentInterceptor build() {
      IdempotentInterceptor interceptor = new IdempotentInterceptor();
      interceptor.plugin.useTable(dedupTable);
      interceptor.plugin.declare(tables::and);
      return interceptor;
    }
  }
}
