package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.internal.dialect.BulkDialect;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.dialect.TableShape.UniqueIndex;
import io.github.mybatisidempotent.internal.dialect.ValueKind;
import io.github.mybatisidempotent.internal.sql.RowChange;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decides, from its SQL and its table, whether a change's rows are independent of each other. */
final class Independence {
  private Independence() {}

  static Fold fold(RowChange change, TableShape shape, SessionConnection connection)
      throws SQLException {
    BulkDialect dialect = connection.dialect().bulk();
    if (!change.tested().stream().allMatch(name -> shape.column(name) != null)
        || !assignsFreely(change, shape)) {
      return Fold.NEVER;
    }
    ChangeFold fold = byUniqueKey(change, shape, dialect);
    boolean deletes = change.assigned().isEmpty();
    if (fold == null
        || !dialect.showsTriggers(change.table(), connection.jdbc())
        || dialect.tiesRows(change.table(), connection.jdbc())
        || (deletes
            && dialect.tiesRowsByForeignKey(shape, change.table(), connection.jdbc(), true))) {
      return Fold.NEVER;
    }
    Fold merge = CounterMerge.of(change, fold, shape, connection);
    return rows -> {
      Fold.Folded folded = fold.of(rows);
      return folded != null ? folded : merge.of(rows);
    };
  }

  /**
   * In a join MySQL assigns in no set order, so a value may read only its own column. And whether a
   * unique value is free depends on the rows before it.
   */
  private static boolean assignsFreely(RowChange change, TableShape shape) {
    Set<String> assigned = new HashSet<>();
    for (RowChange.Assigned assignment : change.assigned()) {
      Column column = shape.column(assignment.column());
      if (column == null
          || !assigned.add(column.name())
          || !assignment.reads().stream().allMatch(name -> column.equals(shape.column(name)))) {
        return false;
      }
    }
    if (assigned.isEmpty()) {
      return true;
    }
    shape.columns().stream().filter(Column::generated).forEach(each -> assigned.add(each.name()));
    return shape.uniqueIndexes().stream()
        .allMatch(
            index ->
                index.wholeColumns()
                    && index.predicate() == null
                    && index.columns().stream().noneMatch(assigned::contains));
  }

  /** Finds a unique index that WHERE pins. */
  private static @Nullable ChangeFold byUniqueKey(
      RowChange change, TableShape shape, BulkDialect dialect) {
    Map<String, RowChange.Constant> constant = new HashMap<>();
    for (RowChange.Constant test : change.constants()) {
      Column column = Objects.requireNonNull(shape.column(test.column()));
      // A number equals many strings: 5, '5' and '05'.
      if (ValueKind.ofColumn(column, shape.syntax())
          == (test.isText() ? ValueKind.TEXT : ValueKind.INTEGER)) {
        constant.put(column.name(), test);
      }
    }
    Map<String, Integer> pinned = new HashMap<>();
    for (int p = 0; p < change.uses().size(); p++) {
      RowChange.Use use = change.uses().get(p);
      if (use.role() == RowChange.Role.PINNED) {
        Column column = shape.column(Objects.requireNonNull(use.column()));
        pinned.putIfAbsent(Objects.requireNonNull(column).name(), p);
      }
    }
    for (UniqueIndex index : shape.uniqueIndexes()) {
      List<Integer> key = new ArrayList<>();
      List<RowChange.Constant> constants = new ArrayList<>();
      for (String column : index.columns()) {
        if (pinned.containsKey(column)) {
          key.add(pinned.get(column));
        } else if (constant.containsKey(column)) {
          constants.add(constant.get(column));
        }
      }
      boolean covered = key.size() + constants.size() == index.columns().size();
      if (covered && !key.isEmpty() && index.isPlain()) {
        return new ChangeFold(
            change, shape, dialect, new RowChange.Key(index.name(), key, constants));
      }
    }
    return null;
  }
}
