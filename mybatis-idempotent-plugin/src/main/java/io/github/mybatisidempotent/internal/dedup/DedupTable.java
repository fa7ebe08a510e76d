package io.github.mybatisidempotent.internal.dedup;

import io.github.mybatisidempotent.internal.dialect.Dialect;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The dedup table on one connection. The caller owns the transaction. */
public final class DedupTable {
  public static final String DEFAULT_NAME = "idempotent_key";

  /** The most keys that one transaction of a purge deletes. */
  public static final int PURGE_CHUNK = 200;

  private static final Pattern NAME = Pattern.compile("([A-Za-z_]\\w{0,62}\\.)?[A-Za-z_]\\w{0,62}");
  private static final String BY_KEY = " WHERE key_scope = ? AND key_value = ?";

  final String name;
  final Dialect dialect;
  private final Jdbc.Preparer preparer;

  public DedupTable(String name, Dialect dialect, Jdbc.Preparer preparer) {
    this.name = name;
    this.dialect = dialect;
    this.preparer = preparer;
  }

  /** Returns the name, fit to be written into SQL. */
  public static String checkName(String name) {
    String stripped = name.strip();
    if (!NAME.matcher(stripped).matches()) {
      throw new IllegalArgumentException(
          "The dedup table's name '"
              + name
              + "' is not an identifier. Use letters, digits and underscores,"
              + " without quotes, and optionally a schema and a dot before them.");
    }
    return stripped;
  }

  /** Fails unless the table is there with the columns that the plugin reads. */
  public void check() throws SQLException {
    select().sql(" WHERE 1 = 0").query(StoredKey::new);
  }

  public Optional<StoredKey> find(Key key) throws SQLException {
    return unexpired(whereKey(select(), key)).query(StoredKey::new).stream().findAny();
  }

  public boolean release(Key key) throws SQLException {
    return unexpired(whereKey(sql("DELETE FROM " + name), key)).update() > 0;
  }

  /** Keeps the values of {@code keyProperty} for later duplicates of keys that the caller holds. */
  public void storeGenerated(Map<Key, List<@Nullable Object>> values) throws SQLException {
    sql("UPDATE " + name + " SET generated_key = ?" + BY_KEY)
        .batch(
            values.entrySet().stream()
                .map(
                    e ->
                        List.of(
                            GeneratedValues.encode(e.getValue()),
                            e.getKey().scopeBytes,
                            e.getKey().bytes))
                .toList());
  }

  /**
   * Deletes up to a chunk of expired keys. It never waits for a lock, so it cannot deadlock with a
   * writer or another purger.
   */
  public int purgeChunk() throws SQLException {
    List<Key> expired =
        sql("SELECT key_scope, key_value FROM " + name + " WHERE expires_at <= ")
            .value(readClock())
            .sql(" ORDER BY expires_at LIMIT " + PURGE_CHUNK + " FOR UPDATE SKIP LOCKED")
            .query(row -> Key.stored(row.getBytes(1), row.getBytes(2)));
    delete(expired);
    return expired.size();
  }

  /**
   * Deletes keys that the caller has locked. One by one: a list could be run as a scan that waits.
   */
  void delete(Collection<Key> keys) throws SQLException {
    sql("DELETE FROM " + name + BY_KEY)
        .batch(keys.stream().map(key -> List.of(key.scopeBytes, key.bytes)).toList());
  }

  Jdbc sql(String start) {
    return new Jdbc(preparer).sql(start);
  }

  Jdbc select() {
    return sql("SELECT " + StoredKey.COLUMNS + " FROM " + name);
  }

  static Jdbc whereKey(Jdbc statement, Key key) {
    return statement
        .sql(" WHERE key_scope = ")
        .value(key.scopeBytes)
        .sql(" AND key_value = ")
        .value(key.bytes);
  }

  long readClock() throws SQLException {
    String clock = dialect.clock();
    return clock == null
        ? ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now())
        : sql("SELECT " + clock).query(row -> row.getLong(1)).get(0);
  }

  private Jdbc unexpired(Jdbc statement) throws SQLException {
    String clock = dialect.clock();
    statement.sql(" AND (expires_at IS NULL OR expires_at > ");
    return (clock == null ? statement.value(readClock()) : statement.sql(clock)).sql(")");
  }
}
