package io.github.mybatisidempotent.internal.version;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.Database;
import io.github.mybatisidempotent.internal.dialect.Dialect;
import io.github.mybatisidempotent.internal.dialect.RowKey;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.dialect.TableShape.Trait;
import io.github.mybatisidempotent.internal.dialect.TableShape.UniqueIndex;
import io.github.mybatisidempotent.internal.jdbc.BoundStatement;
import io.github.mybatisidempotent.internal.sql.Condition.Equality;
import io.github.mybatisidempotent.internal.sql.Fragment;
import io.github.mybatisidempotent.internal.sql.VersionedSql;
import io.github.mybatisidempotent.internal.transaction.Routing;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/**
 * One text of a guarded or bumping statement, and what its table has shown about it. Thread-safe.
 */
final class GuardedSql {
  /**
   * What a table allows.
   *
   * @param unforeseen the table, if it has other keys than the call was planned with
   */
  record Facts(
      String table,
      List<String> columns,
      @Nullable TableShape unforeseen,
      long largestVersion,
      RowKey key,
      boolean locksRows) {
    /** The write will fail, or a plugin will send it to another table. */
    static final Facts NO_TABLE = new Facts("", List.of(), null, Long.MAX_VALUE, RowKey.NONE, true);

    /** The table, and the values of its unique key. */
    List<@Nullable Object> identity(BoundStatement values) {
      List<@Nullable Object> identity = new ArrayList<>(List.of(table));
      for (Equality pin : key.pins()) {
        Object value =
            pin.value().placeholders() == 0 ? pin.value().sql() : values.value(pin.value().first());
        identity.add(snapshot(value));
      }
      return identity;
    }
  }

  /**
   * The guarded tables and the database, as of when its table's other writers were found to raise
   * the version.
   */
  record Covered(Object tables, int changes, Database database) {}

  private record Known(Database database, Facts facts) {}

  final VersionedSql sql;
  private final boolean checks;
  private final boolean spliced;
  private final @Nullable List<UniqueIndex> assumed;
  private volatile @Nullable Known latest;

  volatile @Nullable Covered covered;

  /**
   * {@code spliced} says that the SQL has our own check in it, which does not count as a part of a
   * key. {@code assumed} has the keys that its plan rests on, if it does.
   */
  GuardedSql(
      VersionedSql sql, boolean checks, boolean spliced, @Nullable List<UniqueIndex> assumed) {
    this.assumed = assumed;
    this.spliced = spliced;
    this.sql = sql;
    this.checks = checks;
  }

  /** A key's value in a form that can be compared, and that the caller cannot change in place. */
  @SuppressWarnings("JavaUtilDate")
  static @Nullable Object snapshot(@Nullable Object value) {
    return value instanceof byte[] bytes
        ? ByteBuffer.wrap(bytes.clone())
        : value instanceof Date date
            ? date.clone()
            : value instanceof Number ? value.toString() : value;
  }

  /** What is bound to the constant, or its text without quotes. */
  static @Nullable Object valueOf(Fragment constant, BoundStatement values) {
    return constant.placeholders() == 0
        ? constant.sql().replace("'", "")
        : values.value(constant.first());
  }

  /** Refuses a table on which the version cannot be relied on. */
  Facts facts(Database database, SessionConnection connection, MappedStatement statement)
      throws SQLException {
    Known known = latest;
    if (known != null && known.database == database) {
      return known.facts;
    }
    return connection.verify(
        statement,
        sql.table(),
        table -> {
          Facts facts = table == null ? Facts.NO_TABLE : judge(table, database.dialect);
          if (table != null && !table.is(Trait.UNLIKE_NAMESAKES)) {
            latest = new Known(database, facts);
          }
          return facts;
        });
  }

  /**
   * Where its one row is. Null if there may be several: an index is unique only within one part.
   */
  Routing.@Nullable Node partOfItsRow(
      Facts facts, BoundStatement values, SessionConnection connection) throws SQLException {
    return facts.key.picksOneRow(values) ? part(values, connection) : null;
  }

  /** The part of its table that it writes, or null if there are several. */
  Routing.@Nullable Node part(BoundStatement values, SessionConnection connection)
      throws SQLException {
    Routing routing = connection.routing();
    return routing == null ? Routing.Node.WHOLE : routing.onlyTable(sql.probe(), values);
  }

  /** Several rows have to be locked while they are checked. */
  void requireLocks(Facts facts) {
    if (!facts.locksRows()) {
      throw new InvalidGuardException(
          "Its WHERE may match several rows, and the engine of "
              + sql.table()
              + " cannot lock them while their versions are checked. Use InnoDB, or pick the row by a unique key.");
    }
  }

  /** Outside strict mode MySQL keeps a full column as it is, and every rival would match it. */
  void requireRoom(long expected, Facts facts) {
    if (expected >= facts.largestVersion()) {
      throw new InvalidGuardException(
          "The version "
              + expected
              + " is the largest that the column "
              + sql.column()
              + " holds, so it cannot rise. Widen the column.");
    }
  }

  private Facts judge(TableShape table, Dialect dialect) {
    Column version = table.column(sql.column());
    if (version == null) {
      throw new InvalidGuardException(
          "The table "
              + sql.table()
              + " has no column "
              + sql.column()
              + ". Add it as BIGINT NOT NULL DEFAULT 0, or name the version column in the annotation.");
    }
    if (version.largestInteger() < 0 || version.generated()) {
      throw new InvalidGuardException(
          "The version column "
              + sql.column()
              + " of "
              + sql.table()
              + " is "
              + (version.generated() ? "generated" : "a " + version.sqlType())
              + ", so adding 1 is not sure to give the next version. Use an integer column.");
    }
    if (checks && table.is(Trait.DIVERTS_WRITES)) {
      throw new InvalidGuardException(
          sql.table()
              + " has an INSTEAD OF trigger or rule, so its row count does not show that the version was checked."
              + " Write to the table behind it.");
    }
    List<Equality> pins = new ArrayList<>(sql.pins());
    if (spliced) {
      pins.stream()
          .filter(pin -> version.equals(table.column(pin.column())))
          .findFirst()
          .ifPresent(pins::remove);
    }
    return new Facts(
        table.name(),
        table.columns().stream().map(Column::name).toList(),
        assumed == null || assumed.equals(table.keys()) ? null : table,
        version.largestInteger(),
        RowKey.of(pins, table, dialect),
        !table.is(Trait.CANNOT_ROLL_BACK));
  }
}
