package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.sql.TableName;

/**
 * A table whose writes all raise its version.
 *
 * @param property where an object has the version; it matters only if the table is declared
 * @param declared whether statements with no annotation are checked too
 * @param raisesOnNull whether a null version is raised unchecked, and not refused
 */
public record GuardedTable(
    TableName name, String column, String property, boolean declared, boolean raisesOnNull) {
  boolean hasColumn(String written) {
    return ColumnNames.bare(column).equals(ColumnNames.bare(written));
  }
}
