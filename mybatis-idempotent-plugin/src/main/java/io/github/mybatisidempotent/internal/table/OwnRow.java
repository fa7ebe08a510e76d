package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.sql.TableWrite;
import io.github.mybatisidempotent.internal.sql.TableWrite.Value;
import java.util.List;
import org.apache.ibatis.binding.MapperMethod.ParamMap;

/**
 * Tells whether a write picks the row of the object whose version it checks. If it picks another, a
 * raise would put the object ahead of its own row, where it would match a rival's next write.
 */
record OwnRow(TableWrite write, Guard guard, Arguments arguments, String holder) {
  boolean isInDoubt() {
    Class<?> type = arguments.type(holder);
    List<Guard.Key> keys = guard.keys(write, false);
    // The paths come first, since an answer that rests on no value is kept for later calls.
    if (type == null
        || ParamMap.class.isAssignableFrom(type)
        || keys.stream().anyMatch(key -> key.columns().stream().allMatch(this::givesByPath))) {
      return false;
    }
    List<String> primary = Guard.Key.primaryOf(keys);
    if (primary.stream().anyMatch(this::contradicts)) {
      return true;
    }
    if (primary.stream().noneMatch(this::has)
        || primary.stream().allMatch(this::isAssigned)
        || keys.stream().anyMatch(key -> key.columns().stream().allMatch(this::agrees))) {
      return false;
    }
    // SQL that was written for the purpose is believed. A library's takes any condition.
    return arguments.areOfALibrarysStatement()
        || write.compared().stream()
            .filter(value -> value.value().placeholders() > 0)
            .map(value -> ColumnNames.bare(value.column()))
            .distinct()
            .anyMatch(column -> !guard.table().hasColumn(column) && contradicts(column));
  }

  private boolean givesByPath(String column) {
    return sought(column).stream()
        .filter(value -> value.value().placeholders() == 1)
        .map(value -> arguments.path(value.value().first()))
        .anyMatch(
            path ->
                path != null
                    && path.startsWith(holder)
                    && (ColumnNames.correspond(column, path.substring(holder.length()))
                        || !arguments.has(holder, ColumnNames.propertyOf(column))));
  }

  /** Against no values, any value at all is another. */
  private boolean has(String column) {
    return arguments.hasOther(holder, column, List.of());
  }

  private boolean agrees(String column) {
    return has(column) && !arguments.hasOther(holder, column, sought(column));
  }

  /** Where SET changes a column, the object has the new value, and WHERE the old one. */
  private boolean contradicts(String column) {
    List<Value> sought = sought(column);
    return !sought.isEmpty() && !isAssigned(column) && arguments.hasOther(holder, column, sought);
  }

  private boolean isAssigned(String column) {
    return !ColumnNames.valuesOf(column, write.assigned()).isEmpty();
  }

  private List<Value> sought(String column) {
    return ColumnNames.valuesOf(column, write.compared());
  }
}
