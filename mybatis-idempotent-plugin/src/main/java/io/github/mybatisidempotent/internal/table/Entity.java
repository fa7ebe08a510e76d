package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.sql.TableName;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A class that a mapper library has tied to a table.
 *
 * @param properties by the {@linkplain ColumnNames#bare bare} name of each column
 * @param versionColumn null unless a property has the library's version annotation
 * @param fillsDeletes whether MyBatis-Plus makes an object of its own for a logical delete by id
 */
record Entity(
    Class<?> type,
    TableName table,
    Map<String, String> properties,
    @Nullable String versionColumn,
    boolean fillsDeletes) {
  /**
   * An entity also serves tables that add a suffix to its own one's name: a number, or any if a
   * pattern guards them.
   */
  boolean isOf(TableName written, GuardedTable guarded) {
    String name = written.bare();
    if (!name.startsWith(table.bare())) {
      return false;
    }
    String suffix = name.substring(table.bare().length());
    return suffix.isEmpty()
        || suffix.matches("_?\\d.*")
        || (guarded.name().isPrefix()
            && List.of(table.bare(), table.bare() + "_").contains(guarded.name().bare()));
  }
}
