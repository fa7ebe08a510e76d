package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import io.github.mybatisidempotent.internal.sql.Syntax;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * H2. Its own time functions stand still for a whole transaction, and it runs inside the
 * application, so the JVM's clock is its clock.
 */
final class H2Dialect extends Dialect {
  private final H2Version version;

  H2Dialect(ServerVersion server) {
    super(Syntax.H2, server, "h2", new H2Inserts(H2Version.of(server)));
    this.version = H2Version.of(server);
  }

  @Override
  public boolean skipsLockedRows() {
    return version == H2Version.CURRENT;
  }

  @Override
  public Failure classify(SQLException e) {
    return switch (e.getErrorCode()) {
      case 40001 -> Failure.DEADLOCK;
      case 50200 -> Failure.LOCK_TIMEOUT;
      case 90131 -> Failure.SNAPSHOT_CONFLICT;
      case 42102, 42103, 42104 -> Failure.MISSING_TABLE;
      case 23505 -> Failure.DUPLICATE_KEY;
      default -> Failure.OTHER;
    };
  }

  /** H2 reports a write to a row that changed after the snapshot as a deadlock. */
  @Override
  public boolean isSnapshotConflict(SQLException e, Connection connection) throws SQLException {
    return classify(e).lostARace()
        && connection.getTransactionIsolation() > Connection.TRANSACTION_READ_COMMITTED;
  }

  /** A query time-out would be the whole session's, and does not end a wait for a lock. */
  @Override
  public LockWait lockWait(Jdbc.Preparer preparer, int seconds) throws SQLException {
    long before =
        new Jdbc(preparer).sql("SELECT LOCK_TIMEOUT()").query(row -> row.getLong(1)).get(0);
    setLockTimeout(preparer, seconds * 1000L);
    return new LockWait() {
      @Override
      public void limit(PreparedStatement statement) {}

      @Override
      public void close() throws SQLException {
        setLockTimeout(preparer, before);
      }
    };
  }

  private static void setLockTimeout(Jdbc.Preparer preparer, long millis) throws SQLException {
    new Jdbc(preparer).sql("SET LOCK_TIMEOUT ").value(millis).update();
  }

  @Override
  String currentPart(Connection connection) throws SQLException {
    return connection.getSchema();
  }

  @Override
  public @Nullable List<String> schemasLeft(Connection connection, Jdbc.Preparer preparer)
      throws SQLException {
    return "PUBLIC".equalsIgnoreCase(connection.getSchema()) ? null : List.of("PUBLIC");
  }

  @Override
  @Nullable TableShape readCatalog(String table, Jdbc.Preparer preparer) throws SQLException {
    return H2Catalog.read(table, version, preparer);
  }

  /** H2's views take no writes, but its synonyms do. */
  @Override
  Views.Catalog views(Jdbc.Preparer preparer) {
    return schema -> H2Catalog.synonyms(schema, preparer);
  }
}
