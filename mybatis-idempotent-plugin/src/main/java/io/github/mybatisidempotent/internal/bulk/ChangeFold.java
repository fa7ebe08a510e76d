package io.github.mybatisidempotent.internal.bulk;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.dialect.BulkDialect;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.dialect.ValueKind;
import io.github.mybatisidempotent.internal.jdbc.JdbcCall;
import io.github.mybatisidempotent.internal.sql.FoldedChange;
import io.github.mybatisidempotent.internal.sql.RowChange;
import io.github.mybatisidempotent.internal.sql.RowChange.Role;
import io.github.mybatisidempotent.internal.sql.Splice;
import io.github.mybatisidempotent.internal.sql.Syntax;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Folds an UPDATE or DELETE whose elements each pick one row by a unique key. If the rows differ
 * and cannot affect each other, their order does not matter. Keys that differ in Java may be equal
 * to the database, but then it counts fewer rows than there are elements, and the fold is undone.
 */
final class ChangeFold implements Fold {
  /** A CASE is searched from its start for each row, so its cost grows with the square. */
  private static final int MAX_CASES = 100;

  private final RowChange change;
  private final Syntax syntax;
  private final BulkDialect dialect;
  private final List<@Nullable Column> columns = new ArrayList<>();

  private final RowChange.Key key;

  ChangeFold(RowChange change, TableShape shape, BulkDialect dialect, RowChange.Key key) {
    this.dialect = dialect;
    this.change = change;
    this.syntax = shape.syntax();
    this.key = key;
    for (RowChange.Use use : change.uses()) {
      columns.add(use.column() == null ? null : shape.column(use.column()));
    }
  }

  @Override
  public @Nullable Folded of(List<RecordedStatement> rows) {
    if (rows.stream().anyMatch(row -> row.size() != columns.size())) {
      return null;
    }
    BitSet varying = new BitSet();
    BitSet times = new BitSet();
    boolean comparesText = false;
    boolean integerKey = true;
    for (int p = 0; p < columns.size(); p++) {
      varying.set(p, varies(rows, p));
      if (varying.get(p) || key.placeholders().contains(p)) {
        Role role = change.uses().get(p).role();
        Column column = columns.get(p);
        ValueKind kind = column == null ? null : kindOf(rows, p, column);
        if (kind == null || !suits(kind, role) || (role != Role.ASSIGNED && hasNull(rows, p))) {
          return null;
        }
        times.set(p, kind == ValueKind.TIME);
        comparesText |= varying.get(p) && kind == ValueKind.TEXT && role != Role.ASSIGNED;
        integerKey &=
            !key.placeholders().contains(p) || !varying.get(p) || kind == ValueKind.INTEGER;
      }
    }
    List<Integer> picking = key.placeholders().stream().filter(varying::get).toList();
    if (!differ(rows, picking)) {
      return null;
    }
    List<RecordedStatement> ordered = integerKey ? sorted(rows, picking.get(0)) : rows;
    List<Part> parts = new ArrayList<>();
    if (dialect.joinsValues(comparesText)) {
      parts.add(
          part(new FoldedChange(change, varying, times, rows.size()).joined(syntax, key), ordered));
    } else if (picking.size() == 1 && !change.assigned().isEmpty()) {
      // No hint keeps a DELETE ... IN from scanning, and so locking, all of a small table.
      // A CASE binds the key again beside each value.
      int size = Math.min(MAX_CASES, BulkDialect.MAX_VALUES / (2 * columns.size()) + 1);
      for (int from = 0; from < rows.size(); from += size) {
        List<RecordedStatement> some = ordered.subList(from, Math.min(from + size, rows.size()));
        parts.add(
            part(
                new FoldedChange(change, varying, times, some.size())
                    .cased(syntax, key.index(), picking.get(0)),
                some));
      }
    }
    boolean mayMiss = integerKey && (change.assigned().isEmpty() || !dialect.checksUnusedValues());
    return parts.isEmpty() ? null : new Folded(parts, false, mayMiss);
  }

  /**
   * Brings the calls for one row together, in their order, or returns null unless each picks one
   * row. Only whole numbers that differ are sure to be different rows, so others stay in place.
   */
  @Nullable List<RecordedStatement> byRow(List<RecordedStatement> rows) {
    if (rows.stream().anyMatch(row -> row.size() != columns.size())) {
      return null;
    }
    List<RecordedStatement> ordered = rows;
    for (int p : key.placeholders()) {
      ValueKind kind = kindOf(rows, p, requireNonNull(columns.get(p)));
      if (kind == null || !kind.isComparable() || hasNull(rows, p)) {
        return null;
      }
      ordered = kind == ValueKind.INTEGER ? sorted(ordered, p) : ordered;
    }
    return ordered;
  }

  /** The kind that the rows have at a placeholder, or null if it is none or not the column's. */
  private @Nullable ValueKind kindOf(List<RecordedStatement> rows, int placeholder, Column column) {
    ValueKind own = ValueKind.ofColumn(column, syntax);
    ValueKind kind = own;
    JdbcCall model = null;
    for (RecordedStatement row : rows) {
      JdbcCall setter = row.value(placeholder);
      Object value = setter.bound();
      if (value != null) {
        kind = ValueKind.ofValue(value);
        model = model == null ? setter : model;
        if (kind == null || setter.arguments.length != 2 || !setter.method.equals(model.method)) {
          return null;
        }
      } else if (setter.setsFloatingType() && own != ValueKind.DOUBLE) {
        return null;
      }
    }
    return model == null
            || (kind != null
                && kind.fits(model.bound(), column, syntax)
                && !model.method.getName().equals("setNString"))
        ? kind
        : null;
  }

  private static boolean suits(ValueKind kind, Role role) {
    return switch (role) {
      case ASSIGNED -> true;
      case PINNED, COMPARED -> kind.isComparable();
      case ARITHMETIC -> kind.isExactNumber();
      case OTHER -> false;
    };
  }

  /** MySQL may take a prepared NULL for text, and then compute with the whole list as floats. */
  private static boolean hasNull(List<RecordedStatement> rows, int placeholder) {
    return rows.stream().anyMatch(row -> row.value(placeholder).bound() == null);
  }

  private static boolean varies(List<RecordedStatement> rows, int placeholder) {
    JdbcCall first = rows.get(0).value(placeholder);
    return rows.stream().anyMatch(row -> !row.value(placeholder).isSameAs(first));
  }

  private static boolean differ(List<RecordedStatement> rows, List<Integer> picking) {
    Set<Object> seen = new HashSet<>(2 * rows.size());
    for (RecordedStatement row : rows) {
      List<Object> values = new ArrayList<>(picking.size());
      for (int p : picking) {
        Object value = row.value(p).bound();
        values.add(value instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : value);
      }
      if (!seen.add(values)) {
        return false;
      }
    }
    return true;
  }

  /** Two calls that lock the same rows in one order do not deadlock. */
  private static List<RecordedStatement> sorted(List<RecordedStatement> rows, int key) {
    List<RecordedStatement> sorted = new ArrayList<>(rows);
    sorted.sort(
        Comparator.comparingLong(
            row -> ((Number) requireNonNull(row.value(key).bound())).longValue()));
    return sorted;
  }

  private Part part(Splice splice, List<RecordedStatement> rows) {
    int[] sources = splice.sources();
    List<JdbcCall> values = new ArrayList<>(sources.length);
    for (int source : sources) {
      values.add(rows.get(source / columns.size()).value(source % columns.size()));
    }
    return new Part(splice.sql(), values);
  }
}
