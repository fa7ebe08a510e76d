package io.github.mybatisidempotent.spring.internal.tables;

import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.internal.dialect.Dialects;
import io.github.mybatisidempotent.internal.plugin.KeyCommands;
import io.github.mybatisidempotent.internal.plugin.Plans;
import io.github.mybatisidempotent.internal.shard.KeyRouter;
import io.github.mybatisidempotent.internal.transaction.Framework;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.defaults.DefaultSqlSessionFactory;
import org.apache.ibatis.transaction.managed.ManagedTransactionFactory;

/** One database and the name of its dedup table, for upkeep outside the application's sessions. */
record KeyDatabase(DataSource source, String table) {
  interface Work {
    void on(Connection connection) throws SQLException;
  }

  /** Runs the work under autocommit, whatever the pool's setting. */
  void connect(Work work) throws SQLException {
    try (Connection connection = source.getConnection()) {
      boolean autoCommit = connection.getAutoCommit();
      connection.setAutoCommit(true);
      try {
        work.on(connection);
      } finally {
        connection.setAutoCommit(autoCommit);
      }
    }
  }

  /** Runs the work unless the database is read-only, as a replica behind a router is. */
  void connectIfWritable(Work work) throws SQLException {
    connect(
        connection -> {
          if (!connection.isReadOnly() && !serverIsReadOnly(connection)) {
            work.on(connection);
          }
        });
  }

  /** The application's own factory would go through its router, and could not pick a target. */
  KeyCommands keys(Connection connection, Framework framework) {
    Configuration configuration =
        new Configuration(new Environment("upkeep", new ManagedTransactionFactory(), source));
    configuration.addInterceptor(IdempotentInterceptor.builder().dedupTable(table).build());
    Plans.of(configuration).shared.useFramework(framework);
    // The session holds nothing but the caller's connection, so it needs no closing.
    return new KeyCommands(new DefaultSqlSessionFactory(configuration).openSession(connection));
  }

  /**
   * Asked first, because MySQL lets a privileged user write to a replica and break it. A routing
   * layer would ask a replica, although it sends writes to the primary.
   */
  private boolean serverIsReadOnly(Connection connection) throws SQLException {
    return KeyRouter.behind(connection, table) == null
        && Dialects.of(connection).isReadOnly(connection::prepareStatement);
  }
}
