package io.github.mybatisidempotent.spring.internal.tables;

import io.github.mybatisidempotent.internal.plugin.Plans;
import io.github.mybatisidempotent.spring.internal.routing.Router;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import javax.sql.DataSource;
import org.apache.ibatis.session.Configuration;
import org.springframework.boot.sql.init.DatabaseInitializationMode;

/** The dedup and lock tables of one MyBatis configuration that has the plugin. */
public final class PluginTables {
  final Plans plans;
  final SchemaInitializer schema;
  private final Configuration configuration;

  /** Has the tables created at the first session, if the mode asks for that. */
  public PluginTables(Configuration configuration, DatabaseInitializationMode mode) {
    this.configuration = configuration;
    this.plans = Plans.of(configuration);
    this.schema = new SchemaInitializer(plans, mode, this::databases);
    if (schema.isPending()) {
      configuration.addInterceptor(schema);
    }
  }

  public Configuration configuration() {
    return configuration;
  }

  /** Creates the tables if the mode asks for that, and no session has done it yet. */
  public void create() {
    schema.run();
  }

  /** Throws unless every database has the tables that the mapper methods need. */
  public void check() {
    TableCheck.run(plans, databases());
  }

  /** The databases that its sessions can reach, as of now: routes may change while it runs. */
  Set<KeyDatabase> databases() {
    Set<KeyDatabase> databases = new LinkedHashSet<>();
    if (configuration.getEnvironment() != null) {
      addTargets(configuration.getEnvironment().getDataSource(), databases);
    }
    return databases;
  }

  private void addTargets(DataSource source, Set<KeyDatabase> databases) {
    List<DataSource> targets = Router.targetsOf(source);
    // A router with no targets of its own finds them in a way that only it knows.
    if (targets.isEmpty()) {
      databases.add(new KeyDatabase(source, plans.shared.dedupTable));
    }
    targets.forEach(target -> addTargets(target, databases));
  }
}
