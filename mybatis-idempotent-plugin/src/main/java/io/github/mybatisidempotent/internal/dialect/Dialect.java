package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import io.github.mybatisidempotent.internal.sql.Around;
import io.github.mybatisidempotent.internal.sql.Names;
import io.github.mybatisidempotent.internal.sql.Syntax;
import io.github.mybatisidempotent.internal.sql.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One database's ways. By itself it stands for a database that we do not know, where version checks
 * work and the plugin's tables are refused. Immutable.
 */
public class Dialect {
  private final Syntax syntax;
  private final ServerVersion version;
  private final @Nullable String schema;
  private final @Nullable InsertDialect inserts;

  Dialect(
      Syntax syntax,
      ServerVersion version,
      @Nullable String schema,
      @Nullable InsertDialect inserts) {
    this.version = version;
    this.syntax = syntax;
    this.schema = schema;
    this.inserts = inserts;
  }

  public final Syntax syntax() {
    return syntax;
  }

  public final ServerVersion version() {
    return version;
  }

  /**
   * SQLState class 40 is the standard's "transaction rollback", but 40003 is an unknown outcome.
   */
  public Failure classify(SQLException e) {
    String state = String.valueOf(e.getSQLState());
    return state.startsWith("40") && !state.equals("40003") ? Failure.DEADLOCK : Failure.OTHER;
  }

  /** Whether the failure says that a row changed after the transaction took its snapshot. */
  public boolean isSnapshotConflict(SQLException e, Connection connection) throws SQLException {
    return classify(e) == Failure.SNAPSHOT_CONFLICT;
  }

  public TransactionState stateAfter(SQLException e, Connection connection) throws SQLException {
    return classify(e) == Failure.DEADLOCK ? TransactionState.ROLLED_BACK : TransactionState.USABLE;
  }

  /** Whether a second try would wait as long again, or would find the transaction gone. */
  public final boolean endsAllTries(SQLException e, Connection connection) throws SQLException {
    Failure failure = classify(e);
    return failure.lostARace()
        || failure == Failure.LOCK_TIMEOUT
        || Failure.isCutOff(e)
        || (!failureAborts() && stateAfter(e, connection) != TransactionState.USABLE);
  }

  /** Whether a name that SQL writes on this connection is the named table, or fits its pattern. */
  public final boolean isSameTable(
      TableName named, TableName written, Connection connection, Jdbc.Preparer preparer)
      throws SQLException {
    TableName qualified = named.inSchemaOfEither(written);
    return covers(named, written, connection)
        && (qualified == null
            || needsNoSchema(qualified, hasExactCase(connection), connection, preparer));
  }

  /** The same, but a schema that only one of them gives is left aside. */
  public final boolean covers(TableName named, TableName written, Connection connection)
      throws SQLException {
    return named.covers(written, syntax, hasExactCase(connection));
  }

  private boolean hasExactCase(Connection connection) throws SQLException {
    return syntax.isMySqlFamily() && connection.getMetaData().supportsMixedCaseIdentifiers();
  }

  /** Whether the table's bare name leads to it. */
  boolean needsNoSchema(
      TableName table, boolean exactCase, Connection connection, Jdbc.Preparer preparer)
      throws SQLException {
    String current = syntax.isMySqlFamily() ? currentPart(connection) : connection.getSchema();
    return current == null || table.isIn(current, syntax, exactCase);
  }

  /** Which part of a server unqualified names refer to, where the driver knows that by itself. */
  @Nullable String currentPart(Connection connection) throws SQLException {
    return null;
  }

  /**
   * The schemas that the connection's URL or user starts in, if it has been moved from there; else
   * null.
   */
  public @Nullable List<String> schemasLeft(Connection connection, Jdbc.Preparer preparer)
      throws SQLException {
    return null;
  }

  /** Whether every name needs its schema on this connection. */
  public boolean isInNoSchema(Connection connection) throws SQLException {
    return false;
  }

  /** Whether {@link #tablesIn} works. */
  public final boolean listsTables() {
    return syntax != Syntax.STANDARD;
  }

  /** Their names, in lower case. */
  public List<String> tablesIn(String schema, Jdbc.Preparer preparer) throws SQLException {
    return new Jdbc(preparer)
        .sql("SELECT LOWER(table_name) FROM information_schema.tables WHERE LOWER(table_schema) = ")
        .value(schema.toLowerCase(Locale.ROOT))
        .query(row -> row.getString(1));
  }

  /** Whether a name may lead to another table on another connection to one {@link Database}. */
  public boolean hasSearchPath() {
    return false;
  }

  /** Tells apart the connections on which it may. That costs a round trip. */
  public String searchPath(Jdbc.Preparer preparer) throws SQLException {
    return "";
  }

  /**
   * Whether text that is compared with a number is read as one, so that '5' and '05' both equal 5.
   */
  public final boolean comparesTextAsNumber() {
    return syntax != Syntax.POSTGRESQL;
  }

  /** Whether a table may have an engine that a rollback passes over. */
  public final boolean hasEngines() {
    return syntax.isMySqlFamily();
  }

  /** Whether an UPDATE's count is sure to include the rows that it matched and did not change. */
  public boolean countsUnchangedRows(Connection connection) throws SQLException {
    return true;
  }

  /** Whether even an upsert, a REPLACE or an UPDATE IGNORE counts 0 only if it has found no row. */
  public boolean countsEveryRowFound(Connection connection) throws SQLException {
    return syntax.isMySqlFamily() && countsUnchangedRows(connection);
  }

  /** Whether a batch of UPDATEs or DELETEs can be expected to tell how many rows each matched. */
  public boolean countsBatches(Connection connection) throws SQLException {
    return true;
  }

  /** Whether a trigger can write although the statement that fires it counts no row. */
  public final boolean triggersWriteUncounted() {
    return !syntax.isMySqlFamily();
  }

  /**
   * Whether the driver knows that a commit would roll back, whoever sent the statement that failed.
   */
  public boolean isAborted(Connection connection) throws SQLException {
    return false;
  }

  /** Whether any failed statement stops its transaction, until a rollback to a savepoint. */
  public boolean failureAborts() {
    return false;
  }

  /** Whether a savepoint stays beside the last one of its name, and so has to be released. */
  public final boolean pilesUpSavepoints() {
    return syntax == Syntax.POSTGRESQL;
  }

  /** SQL that rolls back to a savepoint that JDBC has set, or null if we know of none. */
  public final @Nullable String rollbackTo(String savepoint) {
    return syntax == Syntax.STANDARD
        ? null
        : "ROLLBACK TO SAVEPOINT " + Names.quote(savepoint, syntax);
  }

  /** Whether a transaction at this isolation level goes on reading from its first snapshot. */
  public boolean keepsSnapshot(int isolation) {
    return isolation >= Connection.TRANSACTION_REPEATABLE_READ;
  }

  /**
   * False only if a transaction that {@linkplain #keepsSnapshot keeps its snapshot} has surely run
   * no statement. Asking changes nothing.
   */
  public boolean mayHaveRunStatement(Connection connection) {
    return true;
  }

  /** Whether it has {@code FOR UPDATE SKIP LOCKED}. */
  public boolean skipsLockedRows() {
    return true;
  }

  /** Whether the server takes no writes, as a replica does. */
  public boolean isReadOnly(Jdbc.Preparer preparer) throws SQLException {
    return false;
  }

  public final BulkDialect bulk() {
    return new BulkDialect(syntax, version);
  }

  /**
   * The classpath resource with the plugin's tables, or null if there is none for this database.
   */
  public final @Nullable String schemaResource() {
    return schema == null ? null : "io/github/mybatisidempotent/schema-" + schema + ".sql";
  }

  /** The resource with the {@code schema} of format 2, or the script to {@code migrate} to it. */
  public final String textKeyResource(String kind) {
    return "io/github/mybatisidempotent/" + kind + "-" + schema + "-format2.sql";
  }

  /** The resource with the script that adds the columns for results. */
  public final String resultsResource() {
    return "io/github/mybatisidempotent/schema-" + schema + "-results.sql";
  }

  /** The driver's time-out needs no round trip, as setting and restoring the server's would. */
  public LockWait lockWait(Jdbc.Preparer preparer, int seconds) throws SQLException {
    return statement -> {
      int other = statement.getQueryTimeout();
      statement.setQueryTimeout(other == 0 ? seconds : Math.min(other, seconds));
    };
  }

  /**
   * What makes an INSERT into the dedup table pass over a key that is there, with a count of 0 and
   * no write: the text after {@code INSERT}, and that at its end. Null if there is none.
   */
  public @Nullable Around skipKnownKey(DedupFormat format) {
    return null;
  }

  /** SQL for the time in microseconds since 1970 UTC, or null if this JVM's clock stands for it. */
  public @Nullable String clock() {
    return null;
  }

  /**
   * The end of an INSERT into the dedup table that locks a key that is already there, and takes it
   * over if it has expired. Unless there is an {@link #uncountedClaimHint}, the statement's count
   * must equal its number of rows only if every key was won. Null if the database has no such
   * clause that is safe under races.
   *
   * @param table the table's name, without a schema
   * @param columns what a takeover overwrites; {@code expires_at} comes last. With none, it only
   *     locks
   */
  public @Nullable String claimClause(String table, DedupFormat format, List<String> columns) {
    return null;
  }

  /**
   * Null if a claim's count tells whether every key was won. Otherwise its rows are read with a
   * lock, and this follows the table's name there, to keep the read off other rows.
   */
  public @Nullable String uncountedClaimHint(DedupFormat format) {
    return null;
  }

  /**
   * Null unless a {@link #claimClause} writes to a known key, so that its commit waits for the
   * disk. Otherwise the end of an INSERT that gives one key twice. It locks a known key without
   * writing to it, and counts 3 only for a new one.
   */
  public @Nullable String quietClaimClause(DedupFormat format) {
    return null;
  }

  /** The start of a DELETE of some of the dedup table's keys, which must touch no other row. */
  public String deleteByKeys(String table, TableShape shape, DedupFormat format) {
    return "DELETE FROM " + table;
  }

  /** The end of an INSERT that sets one column of keys that are there, or null if there is none. */
  public @Nullable String overwriteClause(DedupFormat format, String column) {
    return null;
  }

  /**
   * Reads a table's definition from the catalog. Null if there is no such table.
   *
   * @param table the name as SQL writes it, with any quotes and schema
   */
  public final @Nullable TableShape readShape(String table, Jdbc.Preparer preparer)
      throws SQLException {
    try {
      return readCatalog(table, preparer);
    } catch (SQLException e) {
      if (classify(e) == Failure.MISSING_TABLE) {
        return null;
      }
      throw e;
    }
  }

  @Nullable TableShape readCatalog(String table, Jdbc.Preparer preparer) throws SQLException {
    return JdbcCatalog.read(table, preparer);
  }

  /**
   * Reads the other names that a table's rows have. Null if the table is known to be missing.
   *
   * @param schemas where to look for views, besides the table's schema and the current one
   */
  public @Nullable List<OtherName> otherNames(
      String table, Set<String> schemas, Connection connection, Jdbc.Preparer preparer)
      throws SQLException {
    Views.Catalog views = views(preparer);
    return views == null
        ? List.of()
        : new Views(currentPart(connection), syntax, views).otherNames(table, schemas);
  }

  /**
   * As {@link #otherNames}, for all tables that some names or patterns stand for, on any search
   * path. One of those tables is listed itself only if it may share the rows of another.
   *
   * @param words views are also looked for in the schemas that are among them
   */
  public List<OtherName> otherNamesOfAny(
      List<TableName> tables, String words, Connection connection, Jdbc.Preparer preparer)
      throws SQLException {
    Views.Catalog views = views(preparer);
    return views == null
        ? List.of()
        : new Views(currentPart(connection), syntax, views)
            .otherNamesOfAny(tables, words, preparer);
  }

  /** Null unless the catalog lists the views that take writes schema by schema. */
  Views.@Nullable Catalog views(Jdbc.Preparer preparer) {
    return null;
  }

  /** Null if this database is not known. */
  public final @Nullable InsertDialect inserts() {
    return inserts;
  }
}
