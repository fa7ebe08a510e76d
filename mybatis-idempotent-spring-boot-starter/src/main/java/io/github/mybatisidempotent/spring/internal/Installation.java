package io.github.mybatisidempotent.spring.internal;

import java.util.LinkedHashSet;
import java.util.Set;
import javax.sql.DataSource;
import org.apache.ibatis.session.Configuration;
import org.springframework.boot.jdbc.DataSourceUnwrapper;
import org.springframework.boot.sql.init.DatabaseInitializationMode;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;

/** One MyBatis configuration that has the plugin. */
final class Installation {
  final Guards guards;
  final SchemaInitializer schema;
  private final Configuration configuration;

  Installation(Configuration configuration, Guards guards, DatabaseInitializationMode mode) {
    this.configuration = configuration;
    this.guards = guards;
    this.schema = new SchemaInitializer(mode, this::databases);
  }

  /** The databases that its sessions can reach, as of now: routes may change while it runs. */
  Set<Database> databases() {
    Set<Database> databases = new LinkedHashSet<>();
    if (configuration.getEnvironment() != null) {
      addTargets(configuration.getEnvironment().getDataSource(), databases);
    }
    return databases;
  }

  private void addTargets(DataSource source, Set<Database> databases) {
    AbstractRoutingDataSource router =
        DataSourceUnwrapper.unwrap(source, AbstractRoutingDataSource.class);
    // A router with no targets of its own finds them in a way that only it knows.
    if (router == null
        || (router.getResolvedDataSources().isEmpty()
            && router.getResolvedDefaultDataSource() == null)) {
      databases.add(new Database(source, guards.dedupTable()));
      return;
    }
    router.getResolvedDataSources().values().forEach(target -> addTargets(target, databases));
    DataSource fallback = router.getResolvedDefaultDataSource();
    if (fallback != null) {
      addTargets(fallback, databases);
    }
  }
}
