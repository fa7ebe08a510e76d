package io.github.mybatisidempotent.internal.bulk;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.dialect.Dialect;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.sql.RowChange;
import io.github.mybatisidempotent.internal.sql.RowInsert;
import io.github.mybatisidempotent.internal.sql.Statements;
import io.github.mybatisidempotent.internal.sql.Syntax;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.HexFormat;
import java.util.IdentityHashMap;
import java.util.Map;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/** One element's SQL, and the ways in which many of it can be sent. Thread-safe. */
final class RowSql {
  private static final int MAX_SHAPES = 64;

  /** Whether the driver answers it with one count, as a batch needs. */
  final boolean countable;

  /** Whether a batch of it may not hold times or floating numbers. */
  final boolean convertsInBatches;

  private final boolean folding;
  private final @Nullable String table;

  private final @Nullable RowInsert insert;
  private final @Nullable RowChange change;

  /** By identity, so that a table is judged again whenever its shape is read again. */
  private final Map<TableShape, Fold> folds = Collections.synchronizedMap(new IdentityHashMap<>(2));

  private final Map<TableShape, Boolean> joinable =
      Collections.synchronizedMap(new IdentityHashMap<>(2));

  static RowSql of(String sql, SessionConnection connection) throws SQLException {
    Dialect dialect = connection.dialect();
    return connection.shared.sqlCache.get(
        RowSql.class, dialect.syntax(), sql, () -> new RowSql(sql, dialect));
  }

  private RowSql(String sql, Dialect dialect) {
    Syntax syntax = dialect.syntax();
    countable = Statements.isSingle(sql, syntax) && !Statements.returnsRows(sql, syntax);
    convertsInBatches = dialect.bulk().convertsInBatches(sql);
    table = Statements.target(sql, syntax).orElse(null);
    insert = RowInsert.read(sql, syntax).orElse(null);
    change = RowChange.read(sql, syntax).orElse(null);
    folding = insert != null || (change != null && dialect.bulk().foldsChanges());
  }

  /**
   * Whether it does the same in a transaction with others of its kind as in one of its own. A
   * function, a variable or a trigger could leave something there for the next, and a check at the
   * commit would see only the last.
   */
  boolean canShareTransaction(SessionConnection connection, MappedStatement statement)
      throws SQLException {
    if (table == null || !countable || (insert == null && change == null)) {
      return false;
    }
    TableShape shape = connection.shape(statement, table);
    if (shape == null || shape.hasTriggers() || !shape.transactional()) {
      return false;
    }
    Boolean known = joinable.get(shape);
    if (known == null) {
      known = !connection.dialect().bulk().defersChecks(table, connection.jdbc());
      if (joinable.size() >= MAX_SHAPES) {
        joinable.clear();
      }
      joinable.put(shape, known);
    }
    return known;
  }

  /** Text that is equal for calls that pick the same row, and sorts whole numbers by value. */
  String rowOrder(RecordedStatement row) {
    StringBuilder order = new StringBuilder();
    for (int p = 0; change != null && p < Math.min(row.size(), change.uses().size()); p++) {
      if (change.uses().get(p).role() == RowChange.Role.PINNED) {
        Object value = row.value(p).bound();
        HexFormat hex = HexFormat.of();
        order.append(
            value instanceof Long || value instanceof Integer
                ? hex.toHexDigits(((Number) value).longValue() ^ Long.MIN_VALUE)
                : value instanceof byte[] bytes ? hex.formatHex(bytes) : String.valueOf(value));
        order.append(' ');
      }
    }
    return order.toString();
  }

  Fold fold(SessionConnection connection, MappedStatement statement) throws SQLException {
    TableShape shape = table == null || !folding ? null : connection.shape(statement, table);
    if (shape == null || shape.hasTriggers() || !shape.transactional()) {
      return Fold.NEVER;
    }
    Fold fold = folds.get(shape);
    if (fold == null) {
      fold =
          insert != null
              ? InsertFold.of(insert, shape, connection)
              : Independence.fold(requireNonNull(change), shape, connection);
      if (folds.size() >= MAX_SHAPES) {
        folds.clear();
      }
      folds.put(shape, fold);
    }
    return fold;
  }
}
