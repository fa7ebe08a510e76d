package io.github.mybatisidempotent.spring.internal.tables;

import io.github.mybatisidempotent.internal.plugin.Plans;
import java.util.List;
import java.util.function.Function;
import org.apache.ibatis.session.Configuration;

/** The dedup tables, for service methods, which no MyBatis configuration knows of. */
public final class KeyTables {
  private final Function<Configuration, PluginTables> installed;
  private final boolean check;

  public KeyTables(Function<Configuration, PluginTables> installed, boolean check) {
    this.installed = installed;
    this.check = check;
  }

  /** Makes sure that the configuration has the plugin. */
  public Plans install(Configuration configuration) {
    return installed.apply(configuration).plans;
  }

  /** Does nothing unless the starter creates the tables. */
  public void addResultColumns(Configuration configuration) {
    installed.apply(configuration).schema.addResultColumns();
  }

  /**
   * Creates what the methods need if the mode asks for that, and throws if it is not there.
   *
   * @param storing those of the methods that store a result
   */
  public void require(Configuration configuration, List<String> methods, List<String> storing) {
    PluginTables tables = installed.apply(configuration);
    tables.create();
    if (!storing.isEmpty()) {
      addResultColumns(configuration);
    }
    if (check) {
      TableCheck.forServices(tables.plans, tables.databases(), methods, storing);
    }
  }
}
