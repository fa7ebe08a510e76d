package io.github.mybatisidempotent.internal.dedup;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.DedupFormat;
import io.github.mybatisidempotent.internal.dialect.Dialect;
import io.github.mybatisidempotent.internal.dialect.LockWait;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import io.github.mybatisidempotent.internal.transaction.Routing;
import io.github.mybatisidempotent.internal.transaction.Seata;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.transaction.Transactor;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/** The dedup table on one connection. The caller owns the transaction. */
public final class DedupTable {
  public static final String DEFAULT_NAME = "idempotent_key";

  private static final Pattern NAME = Pattern.compile("([A-Za-z_]\\w{0,62}\\.)?[A-Za-z_]\\w{0,62}");
  private static final int MAX_KEY_BYTES = 255;
  private static final int DIGEST_BYTES = 32;
  private static final Set<String> SHIPPED_COLUMNS =
      Set.of(
          "key_scope",
          "key_value",
          "claim_id",
          "first_seen",
          "expires_at",
          "fingerprint",
          "generated_key",
          "shard_value",
          "touches",
          ResultColumns.VALUE,
          ResultColumns.CLAIM,
          ResultColumns.EXPIRY);

  /** Past the year 5000. */
  static final long MAX_MICROS = 99_999_999_999_999_999L;

  final String name;
  final Dialect dialect;
  final String caller;
  final SessionConnection connection;
  private final MappedStatement statement;

  /** Null for the table that the session names, which may stand for several. */
  private final Routing.@Nullable Node node;

  /** Null until the table has been checked. */
  private @Nullable KeyRows rows;

  private @Nullable TableShape shape;

  /** Whether rows are claimed and read with their results. */
  final boolean withResults;

  private @Nullable LockWait wait;

  private DedupTable(
      SessionConnection connection,
      MappedStatement statement,
      String caller,
      Routing.@Nullable Node node,
      boolean withResults)
      throws SQLException {
    this.withResults = withResults;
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
    return new DedupTable(connection, statement, caller, null, false);
  }

  /** This table, for work that stores its result. It is refused without the columns for that. */
  public DedupTable withResults() throws SQLException {
    return new DedupTable(connection, statement, caller, node, true);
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
      found.addAll(part.unexpired(part.rows().where(part.select(), key)).query(part::read));
    }
    return found.stream().min(Comparator.comparing(StoredKey::firstSeen));
  }

  /**
   * The latest row of a key that the caller has locked, if it is live and a plain read shows it
   * too. A subquery takes no lock, and so reads from the snapshot.
   */
  @Nullable StoredKey findLockedIfVisible(Key key) throws SQLException {
    Jdbc select = unexpired(rows().where(select(), key));
    rows()
        .where(select.sql(" AND first_seen = (SELECT first_seen FROM " + name), key)
        .sql(") FOR UPDATE");
    return select.query(this::read).stream().findFirst().orElse(null);
  }

  /** A key with no shard value is freed on every shard. */
  public boolean release(Key key) throws SQLException {
    int freed = 0;
    for (DedupTable part : holding(key.shard())) {
      freed +=
          part.unexpired(part.rows().where(part.undoable("DELETE FROM " + part.name), key))
              .update();
    }
    return freed > 0;
  }

  /** The key stays, so that its work is neither replayed nor run again. */
  public int dropResult(Key key) throws SQLException {
    DedupTable part = partOf(key);
    return part.rows().where(part.undoable(ResultColumns.clear(part.name)), key).update();
  }

  /** Keeps the values of {@code keyProperty} for later duplicates of keys that the caller holds. */
  void storeGenerated(List<Key> keys, Map<Key, List<@Nullable Object>> values) throws SQLException {
    forEachKey(
        keys,
        table -> "UPDATE " + table + " SET generated_key = ?",
        key -> List.of(GeneratedValues.encode(requireNonNull(values.get(key)))));
  }

  /** Notes, for keys that the caller holds, that their requests have matched no row. */
  public void markMatchedNoRow(List<Key> keys) throws SQLException {
    forEachKey(
        keys,
        table -> "UPDATE " + table + " SET claim_id = ?",
        key -> List.of(StoredKey.MATCHED_NO_ROW));
  }

  /** As of when one of the {@link #parts} was checked. */
  public boolean hasResultColumns() {
    return withResults || ResultColumns.areIn(requireNonNull(shape));
  }

  /**
   * Deletes keys that the caller has locked. One by one: a list could be run as a scan that waits.
   */
  void delete(Collection<Key> keys) throws SQLException {
    forEachKey(keys, table -> "DELETE FROM " + table, key -> List.of());
  }

  /** Sorts keys by their physical tables, and keeps their order within each. */
  Map<DedupTable, List<Key>> split(List<Key> keys) throws SQLException {
    if (!(connection.routing() instanceof KeyPlaces places) || node != null) {
      return Map.of(verified(), keys);
    }
    Map<DedupTable, List<Key>> parts = new LinkedHashMap<>();
    for (Map.Entry<Routing.Node, List<Key>> part : places.place(keys, caller).entrySet()) {
      parts.put(
          new DedupTable(connection, statement, caller, part.getKey(), withResults).verified(),
          part.getValue());
    }
    return parts;
  }

  /** The physical table of a key that is being claimed, or is held. */
  DedupTable partOf(Key key) throws SQLException {
    return split(List.of(key)).keySet().iterator().next();
  }

  /** Bounds the wait of each statement of {@link #sql} that is sent meanwhile. */
  <T> T waitingUpTo(int seconds, Transactor.Body<T, SQLException> statements) throws SQLException {
    try (LockWait limit = dialect.lockWait(unseenPreparer(), seconds)) {
      wait = limit;
      return statements.run();
    } finally {
      wait = null;
    }
  }

  private Jdbc.Preparer unseenPreparer() {
    return connection.unseenPreparer(statement, node);
  }

  /**
   * A part's SQL goes straight to its shard, so it is the same SQL as on a single database. Seata
   * does not see it.
   */
  Jdbc sql(String start) {
    Jdbc.Preparer preparer = unseenPreparer();
    LockWait limit = wait;
    if (limit == null) {
      return new Jdbc(preparer).sql(start);
    }
    return new Jdbc(
            text -> {
              PreparedStatement prepared = preparer.prepare(text);
              limit.limit(prepared);
              return prepared;
            })
        .mayTimeOut()
        .sql(start);
  }

  /** As {@link #sql}, for a statement that a global transaction has to lock or undo. */
  Jdbc undoable(String start) {
    return isSeenBySeata() ? new Jdbc(connection.preparer(statement, node)).sql(start) : sql(start);
  }

  /** Refuses a table that a global rollback could not clean. */
  boolean isSeenBySeata() {
    Seata.Role seata = connection.seata();
    if (seata == Seata.Role.KEEPS_UNDO_LOG && !rows().byId()) {
      throw new InvalidGuardException(
          caller
              + ": The dedup table "
              + name
              + " has the binary primary key of format 1, which Seata cannot undo in a global transaction."
              + " Move it to format 2 with the script in the plugin's jar, at "
              + dialect.textKeyResource("migrate")
              + ".");
    }
    return seata.readsSql && rows().byId();
  }

  /**
   * Whether an INSERT may give a key twice. A trigger that fills an audit column would make a known
   * key count as a new one, and the trigger may be hidden from this user. Behind another primary
   * key, the second row would lock gaps that other keys need.
   */
  boolean isAsShipped() {
    TableShape table = shape();
    return !table.hasTriggers()
        && table.uniqueIndexes().size() == 1
        && !table.primaryKey().isEmpty()
        && table.columns().stream()
            .allMatch(column -> SHIPPED_COLUMNS.contains(column.name().toLowerCase(Locale.ROOT)));
  }

  TableShape shape() {
    return requireNonNull(shape);
  }

  KeyRows rows() {
    return requireNonNull(rows);
  }

  Jdbc select() {
    return sql(
        "SELECT "
            + StoredKey.COLUMNS
            + (withResults ? StoredKey.RESULT_COLUMNS : "")
            + " FROM "
            + name);
  }

  /** Reads a row of {@link #select}. */
  StoredKey read(ResultSet row) throws SQLException {
    return StoredKey.read(row, withResults);
  }

  long readClock() throws SQLException {
    String clock = dialect.clock();
    return clock == null
        ? ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now())
        : sql("SELECT " + clock).query(row -> row.getLong(1)).get(0);
  }

  private DedupTable verified() throws SQLException {
    if (rows != null) {
      return this;
    }
    String subject = caller + ": The dedup table ";
    shape =
        connection.verifyOwn(
            statement,
            name,
            node,
            subject,
            check ->
                check
                    .dedupKey()
                    .bytes("key_scope", MAX_KEY_BYTES, false)
                    .bytes("key_value", MAX_KEY_BYTES, false)
                    .integer("claim_id", Long.MAX_VALUE)
                    .signed("claim_id")
                    .integer("first_seen", MAX_MICROS)
                    .integer("expires_at", MAX_MICROS)
                    .bytes("fingerprint", DIGEST_BYTES, true)
                    .text("generated_key", MAX_KEY_BYTES)
                    .nullByDefault("expires_at", "fingerprint", "generated_key"));
    if (withResults) {
      connection.verifyOwn(statement, name, node, subject, "results", ResultColumns::check);
    }
    rows = new KeyRows(DedupFormat.of(shape));
    return this;
  }

  List<DedupTable> holding(@Nullable Object shard) throws SQLException {
    if (!(connection.routing() instanceof KeyPlaces places) || node != null) {
      return List.of(verified());
    }
    List<DedupTable> parts = new ArrayList<>();
    for (Routing.Node part : places.search(shard, caller)) {
      parts.add(new DedupTable(connection, statement, caller, part, withResults).verified());
    }
    return parts;
  }

  static List<Object> join(List<Object> first, List<Object> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }

  /** {@code values} are for the placeholders of {@code start}. */
  private void forEachKey(
      Collection<Key> keys, UnaryOperator<String> start, Function<Key, List<Object>> values)
      throws SQLException {
    for (Map.Entry<DedupTable, List<Key>> group : split(List.copyOf(keys)).entrySet()) {
      DedupTable part = group.getKey();
      String sql = start.apply(part.name) + part.rows().where();
      List<List<Object>> each =
          group.getValue().stream()
              .map(key -> join(values.apply(key), part.rows().values(key)))
              .toList();
      if (part.isSeenBySeata()) {
        // Seata would lock the rows of a batch with one list.
        for (List<Object> row : each) {
          part.undoable(sql).batch(List.of(row));
        }
      } else {
        part.sql(sql).batch(each);
      }
    }
  }

  private Jdbc unexpired(Jdbc statement) throws SQLException {
    String clock = dialect.clock();
    statement.sql(" AND (expires_at IS NULL OR expires_at > ");
    return (clock == null ? statement.value(readClock()) : statement.sql(clock)).sql(")");
  }
}
