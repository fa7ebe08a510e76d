package io.github.mybatisidempotent.internal.write;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.Dialect;
import io.github.mybatisidempotent.internal.dialect.RowKey;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.dialect.TableShape.Trait;
import io.github.mybatisidempotent.internal.jdbc.BoundStatement;
import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import io.github.mybatisidempotent.internal.jdbc.RowDigest;
import io.github.mybatisidempotent.internal.sql.CountedSql;
import io.github.mybatisidempotent.internal.sql.Splice;
import io.github.mybatisidempotent.internal.sql.Syntax;
import io.github.mybatisidempotent.internal.sql.UnsafeSqlException;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.Routing;
import io.github.mybatisidempotent.internal.transaction.Savepoints;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.io.InputStream;
import java.io.Reader;
import java.nio.ByteBuffer;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.ibatis.executor.keygen.NoKeyGenerator;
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
  private volatile @Nullable Splice wholeRows;

  private CountedWrite(CountedSql sql) {
    this.sql = sql;
  }

  /** Throws {@link UnsafeSqlException} if the count of the SQL is not one of matched rows. */
  static CountedWrite of(String sql, SessionConnection connection) throws SQLException {
    Syntax syntax = connection.dialect().syntax();
    return connection.shared.sqlCache.get(
        CountedWrite.class, syntax, sql, () -> new CountedWrite(CountedSql.read(sql, syntax)));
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
    boolean uncounted =
        connection.dialect().triggersWriteUncounted()
            || EmptyWrite.read(sql.sql(), connection).ignores();
    if (sql.holdsWrite() || (uncounted && mayFireTriggers(connection, statement))) {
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
            && (routing == null || routing.onlyTable(rows(), values) != null));
  }

  boolean mayFireTriggers(SessionConnection connection, MappedStatement statement)
      throws SQLException {
    return hasTable(Trait.HAS_TRIGGERS, connection, statement)
        || hasTable(Trait.VIEW, connection, statement);
  }

  /** Locks the rows that the statement matches, and counts them. A join may count one twice. */
  int lock(BoundStatement values, SessionConnection connection, MappedStatement statement)
      throws SQLException {
    return select(rows(), row -> true, values, connection, statement).size();
  }

  /** As {@link #lock}, for one table, and returns a digest of each row's content. */
  List<ByteBuffer> lockAndRead(
      BoundStatement values, SessionConnection connection, MappedStatement statement)
      throws SQLException {
    Splice built = wholeRows;
    if (built == null) {
      built = sql.rows("*");
      wholeRows = built;
    }
    return select(built, RowDigest::of, values, connection, statement);
  }

  private static <T> List<T> select(
      Splice query,
      Jdbc.RowReader<T> reader,
      BoundStatement values,
      SessionConnection connection,
      MappedStatement statement)
      throws SQLException {
    if (hasStream(values, IntStream.of(query.sources()))) {
      throw new InvalidGuardException(
          "Its WHERE has a stream, which can be read only once, and the driver may count only the rows that change."
              + " Pass bytes or text, or turn useAffectedRows off.");
    }
    return values.query(query, connection.unseenPreparer(statement, null), reader);
  }

  /** Whether the statement can be sent a second time. A key generator would not see that run. */
  boolean canRepeat(BoundStatement values, MappedStatement statement) {
    return statement.getKeyGenerator() instanceof NoKeyGenerator
        && !hasStream(values, IntStream.range(0, sql.placeholders()));
  }

  /**
   * Runs an UPDATE that has changed no row again, and returns its count. A row that matches now may
   * have matched unchanged, or a rival may have made it match since. Only a second run, with the
   * row locked, is right in both cases.
   */
  int repeat(
      BoundStatement values,
      Atomic attempt,
      SessionConnection connection,
      MappedStatement statement)
      throws SQLException {
    Savepoints savepoints = attempt.savepoints();
    savepoints.endRun();
    savepoints.beginRun();
    int changed;
    try (PreparedStatement again = connection.preparer(statement).prepare(values.sql())) {
      values.bind(again, IntStream.range(0, sql.placeholders()).toArray());
      changed = again.executeUpdate();
    }
    if (changed == 0) {
      savepoints.undoRun(); // Triggers fire for an unchanged row too, and have done so once.
    }
    savepoints.endRun();
    return changed;
  }

  private static boolean hasStream(BoundStatement values, IntStream placeholders) {
    return placeholders
        .mapToObj(values::value)
        .anyMatch(value -> value instanceof InputStream || value instanceof Reader);
  }

  boolean hasTable(Trait trait, SessionConnection connection, MappedStatement statement)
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
      built = sql.rows("1");
      rows = built;
    }
    return built;
  }
}
