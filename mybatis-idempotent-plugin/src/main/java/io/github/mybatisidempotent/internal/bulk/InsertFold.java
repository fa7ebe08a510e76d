package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.internal.dialect.BulkDialect;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.jdbc.JdbcCall;
import io.github.mybatisidempotent.internal.sql.RowInsert;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Repeats an INSERT's row. Each value keeps its own placeholder, so none changes its type. */
final class InsertFold implements Fold {
  private final RowInsert insert;
  private final boolean loose;

  /** Outside strict mode MySQL rejects a NULL here in one row, but makes it a zero in many. */
  private final BitSet required = new BitSet();

  /** Whether the ids are sure to follow each other. A hidden trigger could set some itself. */
  private final boolean countableIds;

  /** The placeholder of MySQL's AUTO_INCREMENT column, or -1. */
  private int id = -1;

  private InsertFold(RowInsert insert, boolean loose, boolean countableIds) {
    this.insert = insert;
    this.loose = loose;
    this.countableIds = countableIds;
  }

  static Fold of(RowInsert insert, TableShape shape, SessionConnection connection)
      throws SQLException {
    BulkDialect dialect = connection.dialect().bulk();
    boolean countableIds =
        shape.columns().stream().anyMatch(Column::identity)
            && dialect.showsTriggers(insert.table(), connection.jdbc());
    InsertFold fold = new InsertFold(insert, dialect.insertsRowsLoosely(), countableIds);
    if (fold.loose) {
      return insert.values().stream().allMatch(value -> fold.note(value, shape)) ? fold : NEVER;
    }
    // Here a foreign key is checked after the last row, so a child could come before its parent.
    return dialect.tiesRows(insert.table(), connection.jdbc())
            || dialect.tiesRowsByForeignKey(shape, insert.table(), connection.jdbc(), false)
        ? NEVER
        : fold;
  }

  private boolean note(RowInsert.Value value, TableShape shape) {
    Column column = shape.column(value.column());
    if (column == null) {
      return false;
    }
    if (column.identity()) {
      id = value.from();
      return value.bare();
    }
    if (!column.nullable()) {
      required.set(value.from(), value.to());
    }
    return column.nullable() || !value.hasNull();
  }

  @Override
  public @Nullable Folded of(List<RecordedStatement> rows) {
    List<JdbcCall> values = new ArrayList<>(rows.size() * insert.placeholders());
    int generated = 0;
    for (RecordedStatement row : rows) {
      if (row.size() != insert.placeholders()) {
        return null;
      }
      for (int p = 0; p < insert.placeholders(); p++) {
        if (required.get(p) && row.value(p).bound() == null) {
          return null;
        }
        values.add(row.value(p));
      }
      Object given = id < 0 ? null : row.value(id).bound();
      if (given == null) {
        generated++;
      } else if (!(given instanceof Number number && number.longValue() > 0)) {
        return null; // Zero asks for an id too, in most modes.
      }
    }
    // MySQL reserves ids for the whole statement, and reports only the first that it generates.
    boolean mixed = generated != 0 && generated != rows.size();
    boolean keysKnown =
        !rows.get(0).wantsKeys()
            || (countableIds && generated != 0 && GeneratedKeys.canBeCounted(rows));
    return loose && (mixed || !keysKnown)
        ? null
        : new Folded(List.of(new Part(insert.repeated(rows.size()), values)), true, true);
  }
}
