package io.github.mybatisidempotent.spring.internal;

import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.internal.Guards;
import io.github.mybatisidempotent.internal.Host;
import io.github.mybatisidempotent.internal.KeyCommands;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.defaults.DefaultSqlSessionFactory;
import org.apache.ibatis.transaction.managed.ManagedTransactionFactory;

/** One database and the name of its dedup table, for upkeep outside the application's sessions. */
record Database(DataSource source, String table) {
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

  /** The application's own factory would go through its router, and could not pick a target. */
  void withKeys(Host host, Consumer<KeyCommands> work) throws SQLException {
    Configuration configuration =
        new Configuration(new Environment("upkeep", new ManagedTransactionFactory(), source));
    configuration.addInterceptor(IdempotentInterceptor.builder().dedupTable(table).build());
    Guards.of(configuration).useHost(host);
    // The session is not closed, as that would only close the connection too soon.
    connect(
        connection ->
            work.accept(
                new KeyCommands(
                    new DefaultSqlSessionFactory(configuration).openSession(connection))));
  }
}
