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

  private final @Nullable String table;

  private final @Nullable RowInsert insert;
  private final @Nullable RowChange change;

  /** By identity, so that a table is judged again whenever its shape is read again. */
  private final Map<TableShape, Fold> folds = Collections.synchronizedMap(new IdentityHashMap<>(2));

  RowSql(String sql, Dialect dialect) {
    Syntax syntax = dialect.syntax();
    countable = Statements.isSingle(sql, syntax) && !Statements.returnsRows(sql, syntax);
    convertsInBatches = dialect.bulk().convertsInBatches(sql);
    table = Statements.target(sql, syntax).orElse(null);
    insert = RowInsert.read(sql, syntax).orElse(null);
    change = dialect.bulk().foldsChanges() ? RowChange.read(sql, syntax).orElse(null) : null;
  }

  Fold fold(SessionConnection connection, MappedStatement statement) throws SQLException {
    TableShape shape =
        table == null || (insert == null && change == null)
            ? null
            : connection.shape(statement, table);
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
