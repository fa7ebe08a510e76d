package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.dialect.TableShape.UniqueIndex;
import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import io.github.mybatisidempotent.internal.sql.Around;
import io.github.mybatisidempotent.internal.sql.Names;
import io.github.mybatisidempotent.internal.sql.Syntax;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One database's ways with an INSERT that may meet a row. Instances hold no state. */
public abstract class InsertDialect {

  /**
   * What a duplicate is to overwrite.
   *
   * @param label what qualifies the table's columns
   * @param idle a column to assign to itself if {@code columns} is empty
   * @param identity the column to report as the generated key, if one is wanted
   * @param raised version columns, which rise by one and take no value of the new row
   * @param scope columns in which the row must already have the new row's values
   */
  public record Overwrite(
      String label,
      List<String> columns,
      String idle,
      @Nullable String identity,
      List<String> raised,
      List<String> scope) {}

  /** What follows the other assignments of an overwrite. {@code label} qualifies its columns. */
  public final String raise(Overwrite overwrite, String label) {
    return overwrite.raised().stream()
        .map(column -> Names.quote(column, syntax))
        .map(column -> ", " + column + " = " + label + "." + column + " + 1")
        .collect(Collectors.joining());
  }

  private final Syntax syntax;

  InsertDialect(Syntax syntax) {
    this.syntax = syntax;
  }

  /**
   * The clause that passes over a clash on this index alone, with a count of 0. Null where there is
   * none; there, a transaction survives a failed statement.
   */
  public @Nullable String skipClause(UniqueIndex index) {
    return null;
  }

  /**
   * The clause that overwrites the row that clashes on this index and no other, if there is one.
   */
  public @Nullable String updateClause(UniqueIndex index, Overwrite overwrite) {
    return null;
  }

  /**
   * A clause that passes over a clash on any index, if one must be tried before the other clauses.
   */
  public @Nullable String openingClause(
      TableShape table, UniqueIndex index, List<Column> inserted) {
    return null;
  }

  /** Whether the update clause gave up on rows that may yet be written in another way. */
  public boolean updateClauseGaveUp(SQLException e) {
    return false;
  }

  /** Whether a count of 0 means that no row was met, and never that one was left as it was. */
  public boolean countsEveryWrite() {
    return true;
  }

  /** Whether the update clause can meet one row twice in a statement. */
  public boolean overwritesRowTwice() {
    return false;
  }

  /** What follows a table's name to keep a locking read to an index, and so off other rows. */
  public String through(UniqueIndex index) {
    return "";
  }

  /** The end of a SELECT that is sure to see the rows that this transaction's INSERT has met. */
  public String readOfRowsMet() {
    return "";
  }

  /**
   * Call before an INSERT whose {@link #firstNewId} is wanted. Returns the distance between ids.
   */
  public long resetFirstNewId(Jdbc.Preparer preparer) throws SQLException {
    throw new SQLFeatureNotSupportedException();
  }

  /** The id of the first row that the latest INSERT has numbered, or 0 if there was none. */
  public long firstNewId(Jdbc.Preparer preparer) throws SQLException {
    throw new SQLFeatureNotSupportedException();
  }

  /** Whether this value, though not NULL, makes an identity column take a new number. */
  public boolean generatesKeyFor(Object value) {
    return false;
  }

  /** The assignment that makes an UPDATE report its row's generated key, if one is needed. */
  public @Nullable String reportKey(String label, String identity) {
    return null;
  }

  /** Whether a query reads what {@link #reportKey} reports. */
  public final boolean readsReportedKey(String query) {
    return query.toUpperCase(Locale.ROOT).contains("LAST_INSERT_ID");
  }

  /** Whether the text of a duplicate-key error shows for certain that it is about this index. */
  public boolean blames(SQLException e, TableShape table, UniqueIndex index) {
    return false;
  }

  /** Whether an overwrite reports any column as a generated key, and not only the identity. */
  public boolean reportsAnyKey() {
    return true;
  }

  /**
   * Whether the driver reports the right generated key for each row of one INSERT.
   *
   * @param someGiven whether any row has a value of its own for the identity column
   */
  public boolean reportsEachKey(Connection connection, boolean someGiven) throws SQLException {
    return true;
  }

  /** What to add to a condition, so that it finds only rows that the index covers. */
  public String andCoveredBy(UniqueIndex index) {
    return "";
  }

  /** Rounds a value as storing it in the column would. Null if the type has no such rule. */
  public abstract @Nullable Around rounded(Column column);

  /** Makes an inserted value compare with its column as the column's own type would. */
  public Around asStored(Column column) {
    return Objects.requireNonNullElse(rounded(column), Around.NOTHING);
  }

  /** The end of a SELECT that reads rows as they are now, and lets others read them so too. */
  public String sharedRead() {
    return " FOR UPDATE";
  }

  public String firstRowOnly() {
    return " LIMIT 1";
  }

  /**
   * Turns a value into bytes that are the same for all values that the column takes as equal. Null
   * if we know no such form for the column's type.
   */
  public abstract @Nullable Around canonical(Column column);

  /** Reads the result of {@link #canonical}. */
  public byte @Nullable [] readCanonical(ResultSet row, int column) throws SQLException {
    return row.getBytes(column);
  }

  /** Waits for the given rows of the lock table, and holds them until the transaction ends. */
  public abstract SlotLock lockSlots(SlotLock.Request request) throws SQLException;

  final String quote(String name) {
    return Names.quote(name, syntax);
  }
}
