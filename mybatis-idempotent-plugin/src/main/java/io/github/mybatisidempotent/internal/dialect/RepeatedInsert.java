package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.sql.RowInsert;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Which rows of one INSERT are stored the same in a statement of many rows as alone. Immutable. */
public final class RepeatedInsert {
  /** Only rows of one kind can share a statement. */
  public enum Row {
    /** It must have a statement to itself. */
    ALONE,
    GIVES_ID,
    /** The database numbers it, or ids do not matter here. */
    TAKES_ID
  }

  /** Outside strict mode MySQL rejects a NULL here in one row, but makes it a zero in many. */
  private final BitSet required = new BitSet();

  /** The placeholder of MySQL's AUTO_INCREMENT column, or -1. */
  private int id = -1;

  private RepeatedInsert() {}

  /** Null if no rows can share a statement. */
  public static @Nullable RepeatedInsert of(
      RowInsert insert, TableShape shape, BulkDialect dialect, Connection connection)
      throws SQLException {
    RepeatedInsert repeated = new RepeatedInsert();
    if (dialect.insertsRowsLoosely()) {
      return insert.values().stream().allMatch(value -> repeated.note(value, shape))
          ? repeated
          : null;
    }
    // Here a foreign key is checked after the last row, so a child could come before its parent.
    return dialect.tiesRows(insert.table(), connection)
            || dialect.tiesRowsByForeignKey(shape, insert.table(), connection, false)
        ? null
        : repeated;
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

  /** Takes the value of each placeholder. */
  public Row judge(IntFunction<@Nullable Object> values) {
    for (int p = required.nextSetBit(0); p >= 0; p = required.nextSetBit(p + 1)) {
      if (values.apply(p) == null) {
        return Row.ALONE;
      }
    }
    Object given = id < 0 ? null : values.apply(id);
    if (given == null) {
      return Row.TAKES_ID;
    }
    // Zero asks for an id too, in most modes.
    return given instanceof Number number && number.longValue() > 0 ? Row.GIVES_ID : Row.ALONE;
  }
}
