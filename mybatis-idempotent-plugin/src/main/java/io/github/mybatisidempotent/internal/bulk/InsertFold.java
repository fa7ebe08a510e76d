package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.sql.RowInsert;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Repeats an INSERT's row. Each value keeps its own placeholder, so none changes its type. */
final class InsertFold implements Fold {
  private final RowInsert insert;
  private final boolean mysql;

  /** Outside strict mode MySQL rejects a NULL here in one row, but makes it a zero in many. */
  private final BitSet required = new BitSet();

  private final boolean autoIncrement;

  /** The placeholder of MySQL's AUTO_INCREMENT column, or -1. */
  private int id = -1;

  private InsertFold(RowInsert insert, TableShape shape) {
    this.insert = insert;
    this.mysql = shape.syntax().isMySqlFamily();
    this.autoIncrement = shape.columns().stream().anyMatch(Column::identity);
  }

  static Fold of(RowInsert insert, TableShape shape, Database database) throws SQLException {
    InsertFold fold = new InsertFold(insert, shape);
    if (fold.mysql) {
      return insert.values().stream().allMatch(value -> fold.note(value, shape)) ? fold : NEVER;
    }
    // Here a foreign key is checked after the last row, so a child could come before its parent.
    Connection connection = database.connection();
    return Ties.ofPostgreSql(shape, insert.table(), connection)
            || Ties.byForeignKey(shape, insert.table(), connection, false)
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
  public @Nullable Folded of(List<Row> rows) {
    List<JdbcCall> values = new ArrayList<>(rows.size() * insert.placeholders());
    int generated = 0;
    for (Row row : rows) {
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
            || (autoIncrement && generated != 0 && GeneratedKeys.canBeCounted(rows));
    return mysql && (mixed || !keysKnown)
        ? null
        : new Folded(List.of(new Part(insert.repeated(rows.size()), values)), true, true);
  }
}
