package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.dialect.TableShape.Trait;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One database that a configuration reaches, and what has been read from its catalog. Thread-safe.
 */
public final class Database {
  private static final int MAX_ENTRIES = 4096;
  private static final long MAX_AGE_NANOS = TimeUnit.MINUTES.toNanos(1);

  /** Reads a table's definition, or returns null if it is missing. */
  public interface Catalog {
    @Nullable TableShape read(String table) throws SQLException;
  }

  /** The search path is null for a table that is the same on every one. */
  private record Id(@Nullable String searchPath, String table) {}

  private record Entry(TableShape shape, long readAt) {}

  public final Dialect dialect;

  /** Where names without a schema lead, or null if the driver does not know that. */
  public final @Nullable String schema;

  private final Map<Id, Entry> shapes = new ConcurrentHashMap<>();

  /** It holds only the plugin's own tables, whose names come from the configuration. */
  private final Map<String, TableShape> passed = new ConcurrentHashMap<>();

  Database(Dialect dialect, @Nullable String schema) {
    this.dialect = dialect;
    this.schema = schema;
  }

  /**
   * Returns the definition of a table, named as SQL writes it, or null if it is missing.
   *
   * @param recent whether it must have been read within the last minute, and on this very search
   *     path
   */
  public @Nullable TableShape shape(
      String table, boolean recent, CatalogRead<String> searchPath, Catalog catalog)
      throws SQLException {
    TableShape shape = shape(new Id(null, table), recent, catalog);
    // Asking for the search path costs a round trip, so it is done only if it matters.
    return shape != null && shape.is(recent ? Trait.HAS_NAMESAKES : Trait.UNLIKE_NAMESAKES)
        ? shape(new Id(searchPath.run(), table), recent, catalog)
        : shape;
  }

  /** Runs a check, unless this very definition has passed it already. */
  @SuppressWarnings("ReferenceEquality") // A table that was read again is a new object.
  public void checkOnce(String table, TableShape shape, Consumer<TableShape> check) {
    if (passed.get(table) != shape) {
      check.accept(shape);
      passed.put(table, shape);
    }
  }

  /** Call after a refusal, so that a change to the table takes effect at once. */
  public void forget(String table) {
    shapes.keySet().removeIf(id -> id.table.equals(table));
  }

  private @Nullable TableShape shape(Id id, boolean recent, Catalog catalog) throws SQLException {
    Entry entry = shapes.get(id);
    if (entry != null && (!recent || System.nanoTime() - entry.readAt < MAX_AGE_NANOS)) {
      return entry.shape;
    }
    TableShape shape = catalog.read(id.table);
    if (shape != null) {
      if (shapes.size() >= MAX_ENTRIES) {
        shapes.clear();
      }
      shapes.put(id, new Entry(shape, System.nanoTime()));
    }
    return shape;
  }
}
