package io.github.mybatisidempotent.internal.dialect;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The databases that one configuration reaches: behind a routing data source there are many.
 * Thread-safe.
 */
public final class Databases {
  private static final int MAX_DATABASES = 4096;

  private record Id(String url, @Nullable String part) {}

  private record First(String url, Database database) {}

  /** Nearly every configuration reaches one database, and so skips the maps. */
  private volatile @Nullable First first;

  private final Map<String, Dialect> dialects = new ConcurrentHashMap<>();
  private final Map<Id, Database> databases = new ConcurrentHashMap<>();

  /** Tells connections apart by what their drivers know without asking the server. */
  public Database of(Connection connection) throws SQLException {
    String url = String.valueOf(connection.getMetaData().getURL());
    First usual = first;
    if (usual != null
        && usual.url.equals(url)
        && Objects.equals(usual.database.schema, usual.database.dialect.currentPart(connection))) {
      return usual.database;
    }
    Dialect dialect = dialects.get(url);
    if (dialect == null) {
      dialect = keep(dialects, url, Dialects.of(connection));
    }
    Database database = named(url, dialect.currentPart(connection), dialect);
    if (usual == null) {
      first = new First(url, database);
    }
    return database;
  }

  /** For databases behind a routing layer, which has one name for all of them. */
  public Database named(String name, @Nullable String part, Dialect dialect) {
    Id id = new Id(name, part);
    Database database = databases.get(id);
    if (database == null) {
      database = keep(databases, id, new Database(dialect, part));
    }
    return database;
  }

  /**
   * Returns the first value that was given for the key, since databases are told apart by identity.
   */
  private static <K, V> V keep(Map<K, V> map, K key, V value) {
    if (map.size() >= MAX_DATABASES) {
      map.clear();
    }
    return map.computeIfAbsent(key, unused -> value);
  }
}
