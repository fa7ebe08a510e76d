package io.github.mybatisidempotent.internal.dedup;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.dialect.Dialect;
import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import io.github.mybatisidempotent.internal.transaction.Routing;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/** The dedup table on one connection. The caller owns the transaction. */
public final class DedupTable {
  public static final String DEFAULT_NAME = "idempotent_key";

  /** The most keys that one transaction of a purge deletes. */
  public static final int PURGE_CHUNK = 200;

  private static final Pattern NAME = Pattern.compile("([A-Za-z_]\\w{0,62}\\.)?[A-Za-z_]\\w{0,62}");
  private static final int MAX_KEY_BYTES = 255;
  private static final int DIGEST_BYTES = 32;

  /** Past the year 5000. */
  private static final long MAX_MICROS = 99_999_999_999_999_999L;

  private static final String BY_KEY = " WHERE key_scope = ? AND key_value = ?";

  final String name;
  final Dialect dialect;
  final String caller;
  final SessionConnection connection;
  private final MappedStatement statement;

  /** Null for the table that the session names, which may stand for several. */
  private final Routing.@Nullable Node node;

  private DedupTable(
      SessionConnection connection,
      MappedStatement statement,
      String caller,
      Routing.@Nullable Node node)
      throws SQLException {
    this.connection = connection;
    this.statement = statement;
    this.caller = caller;
    this.node = node;
    name = node == null ? connection.shared.dedupTable : node.table();
    dialect = connection.dialect();
  }

  /** The table as a session sees it, with the logging and the time-out of the statement. */
  public static DedupTable of(
      SessionConnection connection, MappedStatement statement, String caller) throws SQLException {
    if (connection.dialect().schemaResource() == null) {
      throw connection.unsupported(caller + ": The dedup table");
    }
    return new DedupTable(connection, statement, caller, null);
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

  /** Throws a refusal that says where the DDL is, if the failure is that the table is missing. */
  public void explainMissing(SQLException failure) throws SQLException {
    connection.explainMissing(caller + ": The dedup table " + name, failure);
  }

  /** The physical tables: this one, unless it is sharded. Each has been checked. */
  public List<DedupTable> parts() throws SQLException {
    return holding(null);
  }

  /** A key with no shard value is looked for on every shard, and the earliest is returned. */
  public Optional<StoredKey> find(Key key) throws SQLException {
    List<StoredKey> found = new ArrayList<>();
    for (DedupTable part : holding(key.shard())) {
      found.addAll(part.unexpired(whereKey(part.select(), key)).query(StoredKey::read));
    }
    return found.stream().min(Comparator.comparing(StoredKey::firstSeen));
  }

  /** A key with no shard value is freed on every shard. */
  public boolean release(Key key) throws SQLException {
    int freed = 0;
    for (DedupTable part : holding(key.shard())) {
      freed += part.unexpired(whereKey(part.sql("DELETE FROM " + part.name), key)).update();
    }
    return freed > 0;
  }

  /** Keeps the values of {@code keyProperty} for later duplicates of keys that the caller holds. */
  void storeGenerated(Map<Key, List<@Nullable Object>> values) throws SQLException {
    forEachKey(
        values.keySet(),
        table -> "UPDATE " + table + " SET generated_key = ?",
        key ->
            List.of(
                GeneratedValues.encode(requireNonNull(values.get(key))),
                key.scopeBytes(),
                key.bytes()));
  }

  /**
   * Deletes up to a chunk of expired keys from one of the {@link #parts}. It never waits for a lock
   * while it holds one, so it cannot deadlock with a writer or another purger.
   */
  public int purgeChunk() throws SQLException {
    long now = readClock();
    List<Key> expired =
        sql("SELECT key_scope, key_value FROM " + name + " WHERE expires_at <= ")
            .value(now)
            .sql(" ORDER BY expires_at LIMIT " + purgeChunkSize())
            .sql(dialect.skipsLockedRows() ? " FOR UPDATE SKIP LOCKED" : "")
            .query(row -> Key.stored(row.getBytes(1), row.getBytes(2)));
    // Where the SELECT has taken no lock, a key may have been taken over since.
    sql("DELETE FROM " + name + BY_KEY + " AND expires_at <= ?")
        .batch(expired.stream().map(key -> List.of(key.scopeBytes(), key.bytes(), now)).toList());
    return expired.size();
  }

  public int purgeChunkSize() {
    return dialect.skipsLockedRows() ? PURGE_CHUNK : 1;
  }

  /**
   * Deletes keys that the caller has locked. One by one: a list could be run as a scan that waits.
   */
  void delete(Collection<Key> keys) throws SQLException {
    forEachKey(
        keys, table -> "DELETE FROM " + table, key -> List.of(key.scopeBytes(), key.bytes()));
  }

  /** Sorts keys by their physical tables, and keeps their order within each. */
  Map<DedupTable, List<Key>> split(List<Key> keys) throws SQLException {
    if (!(connection.routing() instanceof KeyPlaces places) || node != null) {
      return Map.of(verified(), keys);
    }
    Map<DedupTable, List<Key>> parts = new LinkedHashMap<>();
    for (Map.Entry<Routing.Node, List<Key>> part : places.place(keys, caller).entrySet()) {
      parts.put(
          new DedupTable(connection, statement, caller, part.getKey()).verified(), part.getValue());
    }
    return parts;
  }

  /** A part's SQL goes straight to its shard, so it is the same SQL as on a single database. */
  Jdbc sql(String start) {
    return new Jdbc(connection.preparer(statement, node)).sql(start);
  }

  Jdbc select() {
    return sql("SELECT " + StoredKey.COLUMNS + " FROM " + name);
  }

  static Jdbc whereKey(Jdbc statement, Key key) {
    return statement
        .sql(" WHERE key_scope = ")
        .value(key.scopeBytes())
        .sql(" AND key_value = ")
        .value(key.bytes());
  }

  long readClock() throws SQLException {
    String clock = dialect.clock();
    return clock == null
        ? ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now())
        : sql("SELECT " + clock).query(row -> row.getLong(1)).get(0);
  }

  private DedupTable verified() throws SQLException {
    connection.verifyOwn(
        statement,
        name,
        node,
        caller + ": The dedup table ",
        check ->
            check
                .uniqueKey("key_scope", "key_value")
                .bytes("key_scope", MAX_KEY_BYTES, false)
                .bytes("key_value", MAX_KEY_BYTES, false)
                .integer("claim_id", Long.MAX_VALUE)
                .signed("claim_id")
                .integer("first_seen", MAX_MICROS)
                .integer("expires_at", MAX_MICROS)
                .bytes("fingerprint", DIGEST_BYTES, true)
                .text("generated_key", MAX_KEY_BYTES)
                .nullByDefault("expires_at", "fingerprint", "generated_key")
                .claimColumns());
    return this;
  }

  private List<DedupTable> holding(@Nullable Object shard) throws SQLException {
    if (!(connection.routing() instanceof KeyPlaces places) || node != null) {
      return List.of(verified());
    }
    List<DedupTable> parts = new ArrayList<>();
    for (Routing.Node part : places.search(shard, caller)) {
      parts.add(new DedupTable(connection, statement, caller, part).verified());
    }
    return parts;
  }

  private void forEachKey(
      Collection<Key> keys, UnaryOperator<String> start, Function<Key, List<Object>> values)
      throws SQLException {
    for (Map.Entry<DedupTable, List<Key>> group : split(List.copyOf(keys)).entrySet()) {
      DedupTable part = group.getKey();
      part.sql(start.apply(part.name) + BY_KEY)
          .batch(group.getValue().stream().map(values).toList());
    }
  }

  private Jdbc unexpired(Jdbc statement) throws SQLException {
    String clock = dialect.clock();
    statement.sql(" AND (expires_at IS NULL OR expires_at > ");
    return (clock == null ? statement.value(readClock()) : statement.sql(clock)).sql(")");
  }
}
