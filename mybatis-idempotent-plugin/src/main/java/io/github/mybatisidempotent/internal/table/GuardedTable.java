package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.sql.TableName;
import java.util.List;
import java.util.function.Predicate;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/**
 * A table whose writes all raise its version.
 *
 * @param properties where objects may have the version, the likeliest first; that matters only if
 *     the table is declared
 * @param declared whether statements with no annotation are checked too
 * @param raisesOnNull whether a null version is raised unchecked, and not refused
 */
public record GuardedTable(
    TableName name,
    String column,
    List<String> properties,
    boolean declared,
    boolean raisesOnNull) {
  boolean hasColumn(String written) {
    return ColumnNames.bare(column).equals(ColumnNames.bare(written));
  }

  /** The first of its properties that an object has, or else the likeliest. */
  String property(Predicate<String> has) {
    return properties.size() == 1
        ? properties.get(0)
        : properties.stream().filter(has).findFirst().orElse(properties.get(0));
  }

  String propertyOf(Configuration configuration, @Nullable Object object) {
    return property(name -> ArgumentValues.has(configuration, object, name));
  }
}
