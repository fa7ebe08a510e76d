package io.github.mybatisidempotent.internal.unique;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.sql.Fragment;
import io.github.mybatisidempotent.internal.sql.Fragment.Form;
import io.github.mybatisidempotent.internal.sql.InsertSql;
import io.github.mybatisidempotent.internal.sql.InsertSql.Row;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The columns of a table that an INSERT gives values to. Immutable. */
final class InsertedColumns {
  final List<Column> all;

  InsertedColumns(InsertSql sql, TableShape table) {
    List<Column> columns = new ArrayList<>();
    for (String written : sql.columns()) {
      columns.add(find(table, written));
    }
    if (columns.isEmpty() && !sql.rows().isEmpty()) {
      int values = sql.rows().get(0).values().size();
      // Elsewhere, fewer values than columns means that some column is invisible.
      boolean leading = values == 0 || (table.takesShortRows() && values < table.columns().size());
      if (values != table.columns().size() && !leading) {
        throw new InvalidGuardException(
            "Its INSERT has "
                + values
                + " values for the "
                + table.columns().size()
                + " columns of "
                + table.name()
                + ". List the columns.");
      }
      columns.addAll(table.columns().subList(0, values));
    } else if (columns.isEmpty()) {
      columns.addAll(table.columns());
    }
    for (Row row : sql.rows()) {
      if (row.values().size() != columns.size()) {
        throw new InvalidGuardException(
            "A row of its INSERT has "
                + row.values().size()
                + " values for "
                + columns.size()
                + " columns. Give each column one.");
      }
    }
    all = columns;
  }

  static Column find(TableShape table, String written) {
    Column column = table.column(written);
    if (column == null) {
      throw new InvalidGuardException(
          "The table "
              + table.name()
              + " has no column "
              + written
              + ". Use the column's name in the database.");
    }
    return column;
  }

  /** Null if the row leaves the column to its default. */
  @Nullable Fragment value(Row row, Column column) {
    int position = all.indexOf(column);
    Fragment value = position < 0 ? null : row.values().get(position);
    return value == null || value.form() == Form.DEFAULT ? null : value;
  }
}
