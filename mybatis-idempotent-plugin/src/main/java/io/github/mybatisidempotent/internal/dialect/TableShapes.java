package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.sql.Syntax;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The tables that one configuration writes to, each read again after a minute. A table is named as
 * SQL writes it, and has no shape if it is missing or its database is not known. Thread-safe.
 */
public final class TableShapes {
  private static final int MAX_TABLES = 4096;
  private static final long MAX_AGE_NANOS = TimeUnit.MINUTES.toNanos(1);

  /** Behind a routing data source, one name may mean many tables. */
  private record Id(
      @Nullable String url, @Nullable String catalog, @Nullable String schema, String table) {}

  private record Entry(TableShape shape, long readAt) {}

  private final Map<Id, Entry> entries = new ConcurrentHashMap<>();

  /** On PostgreSQL the current schema costs a round trip, so it is asked for only if it matters. */
  public @Nullable TableShape get(
      Connection connection, Dialect dialect, Jdbc.Preparer preparer, String table)
      throws SQLException {
    String url = connection.getMetaData().getURL();
    String catalog = connection.getCatalog();
    if (dialect.syntax() == Syntax.POSTGRESQL) {
      TableShape shape = get(new Id(url, catalog, null, table), dialect, preparer);
      if (shape == null || !shape.dependsOnSchema()) {
        return shape;
      }
    }
    return get(new Id(url, catalog, connection.getSchema(), table), dialect, preparer);
  }

  /** Call after a refusal, so that a change to the table takes effect at once. */
  public void forget(String table) {
    entries.keySet().removeIf(id -> id.table.equals(table));
  }

  private @Nullable TableShape get(Id id, Dialect dialect, Jdbc.Preparer preparer)
      throws SQLException {
    Entry entry = entries.get(id);
    long now = System.nanoTime();
    if (entry != null && now - entry.readAt < MAX_AGE_NANOS) {
      return entry.shape;
    }
    TableShape shape = dialect.readShape(id.table, preparer);
    if (shape != null) {
      if (entries.size() >= MAX_TABLES) {
        entries.clear();
      }
      entries.put(id, new Entry(shape, now));
    }
    return shape;
  }
}
