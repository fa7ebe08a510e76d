package io.github.mybatisidempotent.spring.internal.tables;

import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.internal.Guards;
import io.github.mybatisidempotent.internal.Host;
import io.github.mybatisidempotent.internal.KeyCommands;
import io.github.mybatisidempotent.internal.shard.ShardingSphere;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Set;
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
  KeyCommands keys(Connection connection, Host host) {
    Configuration configuration =
        new Configuration(new Environment("upkeep", new ManagedTransactionFactory(), source));
    configuration.addInterceptor(IdempotentInterceptor.builder().dedupTable(table).build());
    Guards.of(configuration).useHost(host);
    // The session holds nothing but the caller's connection, so it needs no closing.
    return new KeyCommands(new DefaultSqlSessionFactory(configuration).openSession(connection));
  }

  /** Asked first, because MySQL lets a privileged user write to a replica and break it. */
  private static boolean serverIsReadOnly(Connection connection) throws SQLException {
    if (ShardingSphere.behind(connection) != null) {
      return false; // It would ask a replica, although it sends writes to the primary.
    }
    String query =
        switch (connection.getMetaData().getDatabaseProductName()) {
          case "MySQL", "MariaDB" -> "SELECT @@read_only";
          case "PostgreSQL" -> "SELECT current_setting('transaction_read_only') = 'on'";
          default -> null;
        };
    if (query == null) {
      return false;
    }
    try (Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery(query)) {
      return row.next() && Set.of("1", "ON", "t").contains(row.getString(1));
    }
  }
}
