package io.github.mybatisidempotent.spring.internal.tables;

import io.github.mybatisidempotent.internal.plugin.Plans;
import io.github.mybatisidempotent.internal.plugin.Upkeep;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;

/** One database and the name of its dedup table, for upkeep outside the application's sessions. */
record KeyDatabase(DataSource source, String table) {
  interface Work {
    void on(Upkeep upkeep, Connection connection) throws SQLException;
  }

  /** Runs the work under autocommit, whatever the pool's setting. */
  void connect(Plans plans, Work work) throws SQLException {
    try (Connection connection = source.getConnection()) {
      boolean autoCommit = connection.getAutoCommit();
      connection.setAutoCommit(true);
      try {
        work.on(new Upkeep(plans, connection), connection);
      } finally {
        connection.setAutoCommit(autoCommit);
      }
    }
  }

  /**
   * Runs the work unless the database is read-only, as a replica behind a router is. That is asked
   * first, because MySQL lets a privileged user write to a replica and break it.
   */
  void connectIfWritable(Plans plans, Work work) throws SQLException {
    connect(
        plans,
        (upkeep, connection) -> {
          if (!upkeep.isReadOnly()) {
            work.on(upkeep, connection);
          }
        });
  }
}
