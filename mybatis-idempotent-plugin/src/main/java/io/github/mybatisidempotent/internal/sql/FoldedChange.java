package io.github.mybatisidempotent.internal.sql;

import io.github.mybatisidempotent.internal.sql.RowChange.Constant;
import io.github.mybatisidempotent.internal.sql.RowChange.Use;
import java.util.BitSet;
import java.util.function.IntConsumer;

/**
 * Writes a {@link RowChange} for many rows at once. A placeholder whose value is the same in all
 * rows stays as it is. In the result, the source of row r's placeholder p is {@code r *
 * placeholders + p}.
 */
public final class FoldedChange {
  private static final String ROWS = "each_row";
  private static final String COLUMN = "each_";

  private final RowChange change;
  private final BitSet varying;
  private final BitSet times;
  private final int rows;
  private final StringBuilder sql = new StringBuilder();
  private final IntList sources = new IntList(64);
  private int position;
  private int placeholder;

  /**
   * Prepares to write one statement.
   *
   * @param times the placeholders of times, which MySQL needs cast. Prepared on the server, a list
   *     would give them all the precision of the first.
   */
  public FoldedChange(RowChange change, BitSet varying, BitSet times, int rows) {
    this.change = change;
    this.varying = varying;
    this.times = times;
    this.rows = rows;
  }

  /**
   * Joins the table with a VALUES list that holds the varying placeholders. Not for MariaDB, which
   * cuts a prepared list's values to the size of its first row.
   */
  public Splice joined(Syntax syntax, RowChange.Key key) {
    IntConsumer reference = p -> sql.append(" " + ROWS + "." + COLUMN).append(p).append(' ');
    if (syntax == Syntax.MYSQL) {
      copyToTable().values(syntax);
      sql.append(" STRAIGHT_JOIN ");
      copyTable(key.index(), syntax);
    } else {
      key.placeholders().forEach(varying::set);
      times.clear();
      copyTo(change.whereStart(), reference);
      sql.append(change.assigned().isEmpty() ? " USING " : " FROM ");
      values(syntax);
      whereByKey(key, reference);
    }
    return copyTo(change.sql().length(), reference).build();
  }

  /**
   * For an UPDATE: picks each value with a CASE over the key. Unlike a column of a VALUES list, a
   * CASE of strings yields to the collation of the column that it is compared with, as one string
   * does.
   *
   * @param key the one varying placeholder that picks the row
   */
  public Splice cased(Syntax syntax, String index, int key) {
    Use keyUse = change.uses().get(key);
    IntConsumer choice =
        p -> {
          sql.append(" CASE ").append(keyUse.column());
          for (int row = 0; row < rows; row++) {
            bind(" WHEN ", row, key).bind(" THEN ", row, p);
          }
          sql.append(" END ");
        };
    copyTable(index, syntax);
    copyTo(keyUse.operator(), choice);
    for (int row = 0; row < rows; row++) {
      bind(row == 0 ? " IN (" : ",", row, key);
    }
    sql.append(") ");
    position = keyUse.offset() + 1;
    placeholder++;
    return copyTo(change.sql().length(), choice).build();
  }

  /** Only MySQL's multi-table DELETE takes a join or an index hint. */
  private FoldedChange copyToTable() {
    if (change.assigned().isEmpty()) {
      copyTo(change.fromStart(), p -> {}).sql.append(' ').append(change.label()).append(' ');
    }
    return copyTo(change.tableStart(), p -> {});
  }

  /** Without the hint the server may scan, and so lock, all of a small table. */
  private void copyTable(String index, Syntax syntax) {
    copyTo(change.tableEnd(), p -> {});
    sql.append(" FORCE INDEX (").append(Names.quote(index, syntax)).append(") ");
  }

  /**
   * Shows PostgreSQL's planner the key and nothing else. Its statistics lag behind a version, so it
   * would expect one row where all match, and compare each of them with the whole list.
   */
  private void whereByKey(RowChange.Key key, IntConsumer reference) {
    copyTo(change.whereStart() + "WHERE".length(), reference).sql.append(' ');
    for (int p : key.placeholders()) {
      sql.append(change.uses().get(p).column()).append(" =");
      reference.accept(p);
      sql.append("AND ");
    }
    for (Constant constant : key.constants()) {
      sql.append(constant.column()).append(" = ").append(constant.literal()).append(" AND ");
    }
    sql.append("CASE WHEN");
    reference.accept(key.placeholders().get(0));
    sql.append("IS NOT NULL THEN (");
    copyTo(change.whereEnd(), reference).sql.append(") END");
  }

  private void values(Syntax syntax) {
    sql.append(" (VALUES ");
    if (syntax == Syntax.POSTGRESQL) {
      // A row of NULLs, which matches nothing, gives untyped values the types of their columns.
      sql.append('(');
      list(
          p ->
              sql.append("(SELECT ")
                  .append(change.uses().get(p).column())
                  .append(" FROM ")
                  .append(change.table())
                  .append(change.label().equals(change.table()) ? "" : " " + change.label())
                  .append(" WHERE FALSE)"));
      sql.append("),");
    }
    for (int row = 0; row < rows; row++) {
      int current = row;
      sql.append(row == 0 ? "" : ",").append(syntax == Syntax.MYSQL ? "ROW(" : "(");
      list(p -> bind("", current, p));
      sql.append(')');
    }
    sql.append(") AS " + ROWS + " (");
    list(p -> sql.append(COLUMN).append(p));
    sql.append(") ");
  }

  private void list(IntConsumer item) {
    for (int p = varying.nextSetBit(0); p >= 0; p = varying.nextSetBit(p + 1)) {
      item.accept(p);
      sql.append(',');
    }
    sql.setLength(sql.length() - 1);
  }

  private FoldedChange copyTo(int offset, IntConsumer replacement) {
    for (; placeholder < change.uses().size(); placeholder++) {
      int at = change.uses().get(placeholder).offset();
      if (at >= offset) {
        break;
      }
      sql.append(change.sql(), position, at);
      if (varying.get(placeholder)) {
        replacement.accept(placeholder);
      } else {
        bind("", 0, placeholder);
      }
      position = at + 1;
    }
    sql.append(change.sql(), position, offset);
    position = offset;
    return this;
  }

  private FoldedChange bind(String before, int row, int p) {
    sql.append(before).append(times.get(p) ? "CAST(? AS DATETIME(6))" : "?");
    sources.add(row * change.uses().size() + p);
    return this;
  }

  private Splice build() {
    return new Splice(sql.toString(), sources.toArray());
  }
}
