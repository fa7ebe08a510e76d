package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.dialect.TableShape.UniqueIndex;
import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import io.github.mybatisidempotent.internal.sql.Around;
import io.github.mybatisidempotent.internal.sql.Syntax;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** MySQL and MariaDB, where ON DUPLICATE KEY UPDATE fires on any unique index. */
final class MySqlInserts extends InsertDialect {
  /** Adding 1 to this is an error in every SQL mode: the one way for an expression to object. */
  private static final String LARGEST = "18446744073709551615";

  private static final int OUT_OF_RANGE = 1690;

  private static final Set<String> TEXT =
      Set.of("char", "varchar", "tinytext", "text", "mediumtext", "longtext");

  private final boolean mariaDb;

  MySqlInserts(Syntax syntax) {
    super(syntax);
    mariaDb = syntax == Syntax.MARIADB;
  }

  /**
   * The first assignment fails unless the row that was met has the new row's key. Its IF could
   * change a value's type, so the column is then assigned again.
   */
  @Override
  public String updateClause(UniqueIndex index, Overwrite overwrite) {
    String sameKey =
        Stream.concat(
                index.columns().stream().map(c -> same(overwrite, c, " = ")),
                overwrite.scope().stream().map(c -> same(overwrite, c, " <=> ")))
            .collect(Collectors.joining(" AND "));
    boolean none = overwrite.columns().isEmpty();
    String first = quote(none ? overwrite.idle() : overwrite.columns().get(0));
    String value = none ? overwrite.label() + "." + first : "VALUES(" + first + ")";
    List<String> set = new ArrayList<>();
    set.add(first + " = IF(" + LARGEST + " + IF(" + sameKey + ", 0, 1) > 0, " + value + ", NULL)");
    overwrite.columns().forEach(c -> set.add(quote(c) + " = VALUES(" + quote(c) + ")"));
    if (overwrite.identity() != null) {
      set.add(reportKey(overwrite.label(), overwrite.identity()));
    }
    return " ON DUPLICATE KEY UPDATE "
        + String.join(", ", set)
        + raise(overwrite, overwrite.label());
  }

  private String same(Overwrite overwrite, String column, String operator) {
    return overwrite.label() + "." + quote(column) + operator + "VALUES(" + quote(column) + ")";
  }

  @Override
  public boolean reportsAnyKey() {
    return false;
  }

  /** The server reports one id. MySQL's driver counts on from it, and MariaDB's does not. */
  @Override
  public boolean reportsEachKey(Connection connection, boolean someGiven) throws SQLException {
    return !someGiven && !connection.getMetaData().getDriverName().contains("MariaDB");
  }

  /** A cast to the column's own precision would turn too large a number into the largest. */
  @Override
  public @Nullable Around rounded(Column column) {
    return switch (column.type()) {
      case "date" -> new Around("CAST(CAST(", " AS DATETIME) AS DATE)");
      case "datetime", "timestamp" -> new Around("CAST(", " AS DATETIME(" + column.size(0) + "))");
      case "time" -> new Around("CAST(", " AS TIME(" + column.size(0) + "))");
      case "decimal" ->
          new Around("CAST(", column.sqlType().replaceFirst(".*,(\\d+).*", " AS DECIMAL(65,$1))"));
      default -> null;
    };
  }

  @Override
  public boolean updateClauseGaveUp(SQLException e) {
    return e.getErrorCode() == OUT_OF_RANGE && String.valueOf(e.getMessage()).contains(LARGEST);
  }

  @Override
  public boolean countsEveryWrite() {
    return false;
  }

  @Override
  public boolean overwritesRowTwice() {
    return true;
  }

  @Override
  public String through(UniqueIndex index) {
    return " FORCE INDEX (" + quote(index.name()) + ")";
  }

  /** A row that the clause has left as it was may be newer than the snapshot. */
  @Override
  public String readOfRowsMet() {
    return " FOR UPDATE";
  }

  @Override
  public long resetFirstNewId(Jdbc.Preparer preparer) throws SQLException {
    return new Jdbc(preparer)
        .sql("SELECT @@auto_increment_increment, LAST_INSERT_ID(0)")
        .query(row -> row.getLong(1))
        .get(0);
  }

  @Override
  public long firstNewId(Jdbc.Preparer preparer) throws SQLException {
    return new Jdbc(preparer).sql("SELECT LAST_INSERT_ID()").query(row -> row.getLong(1)).get(0);
  }

  @Override
  public boolean generatesKeyFor(Object value) {
    return value instanceof Number number && number.doubleValue() == 0;
  }

  @Override
  public String reportKey(String label, String identity) {
    return quote(identity) + " = LAST_INSERT_ID(" + label + "." + quote(identity) + ")";
  }

  /**
   * In every language, the index is the last thing in quotes. MariaDB leaves out the table, so
   * there it could be the index of a table that a trigger writes.
   */
  @Override
  public boolean blames(SQLException e, TableShape table, UniqueIndex index) {
    String message = String.valueOf(e.getMessage());
    int close = Math.max(0, message.lastIndexOf('\''));
    String named = message.substring(message.lastIndexOf('\'', close - 1) + 1, close);
    return named.equalsIgnoreCase(table.name() + "." + index.name())
        || (named.equalsIgnoreCase(index.name()) && !table.hasTriggers());
  }

  /** Compared with a number, the strings '1', '01' and '1x' would all match. */
  @Override
  public Around asStored(Column column) {
    return column.collation() != null || column.type().endsWith("binary")
        ? new Around("CONCAT(", ")")
        : super.asStored(column);
  }

  /** Every loser of a race holds a shared lock by now, so asking for more would deadlock. */
  @Override
  public String sharedRead() {
    return " LOCK IN SHARE MODE";
  }

  @Override
  public @Nullable Around canonical(Column column) {
    if (TEXT.contains(column.type()) && column.collation() != null) {
      return weights(column.collation());
    }
    return switch (column.type()) {
      case "tinyint", "smallint", "mediumint", "int", "bigint" -> cast("DECIMAL(65,0)");
      case "decimal" -> cast("DECIMAL(65,10)");
      case "date" -> cast("DATE");
      case "datetime" -> cast("DATETIME(6)");
      case "time" -> cast("TIME(6)");
      case "uuid" -> cast("UUID");
      // Sessions may differ in their time zones.
      case "timestamp" -> new Around("CAST(FLOOR(UNIX_TIMESTAMP(", ")) AS BINARY)");
      case "binary", "varbinary" -> new Around("CAST(", " AS BINARY)");
      default -> null;
    };
  }

  @Override
  public SlotLock lockSlots(SlotLock.Request request) throws SQLException {
    return new MySqlSlotLock(request);
  }

  private static Around cast(String type) {
    return new Around("CAST(CAST(", " AS " + type + ") AS BINARY)");
  }

  /**
   * The collation's own sort key, less whatever weighs as a space at its end. Of a key with several
   * levels, MariaDB is asked for the first; on MySQL, such collations do not pad.
   */
  private Around weights(String collation) {
    String charset = collation.split("_", 2)[0];
    String end = " USING " + charset + ") COLLATE " + collation + (mariaDb ? " LEVEL 1)" : ")");
    String start = "WEIGHT_STRING(CONVERT(";
    return new Around("TRIM(TRAILING " + start + "' '" + end + " FROM " + start, end + ")");
  }
}
