package io.github.mybatisidempotent.spring.internal.transaction;

import io.github.mybatisidempotent.internal.dialect.Dialect;
import io.github.mybatisidempotent.internal.dialect.Dialects;
import io.github.mybatisidempotent.internal.shard.KeyRouter;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.ConnectionHolder;

/** What one connection's transaction can see of other transactions' commits. Not thread-safe. */
public final class Snapshot {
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
    } catch (SQLException unknown) {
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
    Dialect dialect = Dialects.of(connection);
    // A MyBatis session keeps the holder open. JdbcTemplate and JPA leave no trace in Spring, so
    // the server is asked, unless a routing layer would answer in its place.
    return dialect.keepsSnapshot(connection.getTransactionIsolation())
        && (holder.isOpen()
            || KeyRouter.behind(connection, "") != null
            || dialect.mayHaveRunStatement(connection));
  }
}
