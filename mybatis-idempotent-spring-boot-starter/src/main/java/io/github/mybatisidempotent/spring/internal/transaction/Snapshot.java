package io.github.mybatisidempotent.spring.internal.transaction;

import io.github.mybatisidempotent.internal.shard.KeyRouter;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.ConnectionHolder;

/** What one connection's transaction can see of other transactions' commits. Not thread-safe. */
public final class Snapshot {
  private static final Set<String> MYSQL = Set.of("MySQL", "MariaDB");

  private @Nullable Long notBefore;

  Snapshot(@Nullable Long notBefore) {
    this.notBefore = notBefore;
  }

  /** A {@link System#nanoTime} whose earlier commits it sees, or null if its start was not seen. */
  public @Nullable Long notBefore() {
    return notBefore;
  }

  /**
   * False only if the next read is sure to see all that has committed by now. May ask the server.
   */
  public boolean mayBeTaken(ConnectionHolder holder) {
    try {
      if (holder.getConnectionHandle() != null && mayBeTaken(holder, holder.getConnection())) {
        return true;
      }
    } catch (SQLException inProgressOrUnknown) {
      return true;
    }
    notBefore = System.nanoTime();
    return false;
  }

  private static boolean mayBeTaken(ConnectionHolder holder, Connection connection)
      throws SQLException {
    // Only its text tells that it has no target yet, and any question would pick a route too soon.
    if (connection.toString().startsWith("Lazy Connection proxy") || connection.getAutoCommit()) {
      return false;
    }
    int isolation = connection.getTransactionIsolation();
    if (isolation < Connection.TRANSACTION_REPEATABLE_READ) {
      return false;
    }
    String product = connection.getMetaData().getDatabaseProductName();
    if (MYSQL.contains(product) && isolation == Connection.TRANSACTION_SERIALIZABLE) {
      return false; // Every read locks, and so sees the latest row.
    }
    // A MyBatis session keeps the holder open. ShardingSphere would answer in the server's place.
    if (holder.isOpen() || KeyRouter.behind(connection, "") != null) {
      return true;
    }
    // JdbcTemplate and JPA leave no trace in Spring. These calls change nothing, and throw once the
    // transaction has run a statement.
    if (MYSQL.contains(product)) {
      try (Statement statement = connection.createStatement()) {
        statement.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
      }
      return false;
    }
    if (product.equals("PostgreSQL")) {
      Connection driver = connection.unwrap(Connection.class);
      driver.setReadOnly(driver.isReadOnly());
      return false;
    }
    return true;
  }
}
