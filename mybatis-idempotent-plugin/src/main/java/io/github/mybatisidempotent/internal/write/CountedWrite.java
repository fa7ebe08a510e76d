package io.github.mybatisidempotent.internal.write;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.Dialect;
import io.github.mybatisidempotent.internal.dialect.RowKey;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.dialect.TableShape.Trait;
import io.github.mybatisidempotent.internal.jdbc.BoundStatement;
import io.github.mybatisidempotent.internal.sql.CountedSql;
import io.github.mybatisidempotent.internal.sql.Splice;
import io.github.mybatisidempotent.internal.sql.Syntax;
import io.github.mybatisidempotent.internal.sql.UnsafeSqlException;
import io.github.mybatisidempotent.internal.transaction.Routing;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.io.InputStream;
import java.io.Reader;
import java.sql.SQLException;
import java.util.stream.IntStream;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/**
 * One text of a write whose count matters, and what its tables say about that count. Thread-safe.
 */
final class CountedWrite {
  private record Known(TableShape table, RowKey key) {}

  final CountedSql sql;
  private volatile @Nullable Known latest;
  private volatile @Nullable Splice rows;

  private CountedWrite(CountedSql sql) {
    this.sql = sql;
  }

  /** Throws {@link UnsafeSqlException} if the count of the SQL is not one of matched rows. */
  static CountedWrite of(String sql, SessionConnection connection) throws SQLException {
    Syntax syntax = connection.dialect().syntax();
    return connection.shared.sqlCache.get(
        CountedWrite.class, syntax, sql, () -> new CountedWrite(CountedSql.read(sql, syntax)));
  }

  /**
   * Whether a write that has counted 0 is sure to have matched no row. Call it at once, in the
   * write's transaction.
   */
  static boolean matchedNoRow(
      BoundStatement sent, SessionConnection connection, MappedStatement statement)
      throws SQLException {
    try {
      CountedWrite write = of(sent.sql(), connection);
      write.verify(connection, statement);
      return !write.sql.holdsWrite()
          && !(write.sql.inserts() && write.hasTable(Trait.MAY_DROP_INSERTS, connection, statement))
          && !(write.hidesUnchangedRows(connection) && write.lock(sent, connection, statement) > 0);
    } catch (UnsafeSqlException | InvalidGuardException cannotTell) {
      return false;
    }
  }

  /** Refuses a table whose counts mean nothing. */
  void verify(SessionConnection connection, MappedStatement statement) throws SQLException {
    for (String name : sql.tables()) {
      connection.verify(
          statement,
          name,
          table -> {
            if (table != null && table.is(Trait.DIVERTS_WRITES)) {
              throw new InvalidGuardException(
                  name
                      + " has an INSTEAD OF trigger or rule, so its row count does not show what matched."
                      + " Write to the table behind it.");
            }
            return true;
          });
    }
  }

  void requireOneTable() {
    if (sql.tables().size() > 1) {
      throw new InvalidGuardException(
          "It may write several tables, and its count is their sum, so no exact number can be expected."
              + " Write one table, with its alias before each column in SET, or expect at least one row.");
    }
  }

  /** Whether the count may leave out rows that matched and did not change. */
  boolean hidesUnchangedRows(SessionConnection connection) throws SQLException {
    return sql.updates() && !connection.dialect().countsUnchangedRows(connection.jdbc());
  }

  /** Whether the statement has surely written nothing if its count is not the expected one. */
  boolean missesCleanly(
      int expected, BoundStatement values, SessionConnection connection, MappedStatement statement)
      throws SQLException {
    if (sql.holdsWrite()
        || (connection.dialect().triggersWriteUncounted()
            && (hasTable(Trait.HAS_TRIGGERS, connection, statement)
                || hasTable(Trait.VIEW, connection, statement)))) {
      return false;
    }
    return expected == RowRule.AT_LEAST_ONE
        || (expected == 1 && picksOneRow(values, connection, statement));
  }

  /** As far as the SQL shows without its values. */
  boolean mayPickOneRow(SessionConnection connection, MappedStatement statement)
      throws SQLException {
    return sql.oneValuesRow() || !key(connection, statement).pins().isEmpty();
  }

  /** An index is unique only within one physical table. */
  boolean picksOneRow(
      BoundStatement values, SessionConnection connection, MappedStatement statement)
      throws SQLException {
    Routing routing = connection.routing();
    return sql.oneValuesRow()
        || (key(connection, statement).picksOneRow(values)
            && (routing == null || routing.goesToOneTable(rows(), values)));
  }

  /** Locks the rows that the statement matches, and counts them. A join may count one twice. */
  int lock(BoundStatement values, SessionConnection connection, MappedStatement statement)
      throws SQLException {
    if (hasStream(values, IntStream.of(rows().sources()))) {
      throw new InvalidGuardException(
          "Its WHERE has a stream, which can be read only once, and the driver may count only the rows that change."
              + " Pass bytes or text, or turn useAffectedRows off.");
    }
    return values.query(rows(), connection.unseenPreparer(statement, null), row -> true).size();
  }

  /** Whether the statement can be sent a second time with these values. */
  boolean canRepeat(BoundStatement values) {
    return !hasStream(values, IntStream.range(0, sql.placeholders()));
  }

  private static boolean hasStream(BoundStatement values, IntStream placeholders) {
    return placeholders
        .mapToObj(values::value)
        .anyMatch(value -> value instanceof InputStream || value instanceof Reader);
  }

  private boolean hasTable(Trait trait, SessionConnection connection, MappedStatement statement)
      throws SQLException {
    for (String name : sql.tables()) {
      if (connection.verify(statement, name, table -> table != null && table.is(trait))) {
        return true;
      }
    }
    return false;
  }

  @SuppressWarnings("ReferenceEquality") // A table that was read again is a new object.
  private RowKey key(SessionConnection connection, MappedStatement statement) throws SQLException {
    if (sql.pins().isEmpty()) {
      return RowKey.NONE;
    }
    Dialect dialect = connection.dialect();
    return connection.verify(
        statement,
        sql.tables().get(0),
        table -> {
          Known known = latest;
          if (table == null) {
            return RowKey.NONE;
          }
          if (known == null || known.table != table) {
            known = new Known(table, RowKey.of(sql.pins(), table, dialect));
            latest = known;
          }
          return known.key;
        });
  }

  private Splice rows() {
    Splice built = rows;
    if (built == null) {
      built = sql.rows();
      rows = built;
    }
    return built;
  }
}
