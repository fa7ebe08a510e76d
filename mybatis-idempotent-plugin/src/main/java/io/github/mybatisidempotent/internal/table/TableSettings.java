package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.sql.TableName;
import io.github.mybatisidempotent.internal.sql.UnsafeSqlException;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/**
 * What the application has said of its tables. Each {@code with} method adds to it, takes names
 * with commas between, and throws {@link IllegalArgumentException} for a bad one.
 *
 * @param entities whether the tables of entities with a version annotation are declared
 * @param ignored the ids of statements that are left as written
 */
public record TableSettings(
    List<GuardedTable> tables,
    boolean entities,
    List<TableName> raiseOnNull,
    List<String> ignored) {
  public static final TableSettings NONE =
      new TableSettings(List.of(), false, List.of(), List.of());

  /** Each is {@code table}, {@code table:column} or {@code table:column:property}. */
  public TableSettings withTables(String... lists) {
    return and(
        new TableSettings(
            items(lists).map(TableSettings::table).toList(), false, List.of(), List.of()));
  }

  public TableSettings withEntities(boolean declared) {
    return new TableSettings(tables, declared, raiseOnNull, ignored);
  }

  public TableSettings withRaiseOnNull(String... lists) {
    List<TableName> names =
        items(lists).map(item -> item.equals("*") ? TableName.ANY : name(item)).toList();
    return and(new TableSettings(List.of(), false, names, List.of()));
  }

  public TableSettings withIgnored(String... lists) {
    return and(new TableSettings(List.of(), false, List.of(), items(lists).toList()));
  }

  public TableSettings and(TableSettings other) {
    return new TableSettings(
        both(tables, other.tables),
        entities || other.entities,
        both(raiseOnNull, other.raiseOnNull),
        both(ignored, other.ignored));
  }

  private static <T> List<T> both(List<T> some, List<T> more) {
    return Stream.of(some, more).flatMap(Collection::stream).distinct().toList();
  }

  private static Stream<String> items(String[] lists) {
    return Arrays.stream(lists)
        .flatMap(list -> Arrays.stream(list.split(",", -1)))
        .map(String::strip)
        .filter(item -> !item.isEmpty());
  }

  private static GuardedTable table(String item) {
    String[] parts = item.split("\\s*:\\s*", -1);
    String column = parts.length > 1 ? parts[1] : "version";
    String property = parts.length > 2 ? parts[2] : ColumnNames.propertyOf(column);
    if (parts.length > 3
        || !column.matches("[\\p{L}_][\\p{L}\\d_$]*|`[^`.\\\\]+`|\"[^\".\\\\]+\"")
        || !property.matches("\\p{javaJavaIdentifierPart}+")) {
      throw new IllegalArgumentException(
          "["
              + item
              + "] does not declare a table. Write table, table:column or table:column:property, with commas between tables.");
    }
    return new GuardedTable(name(parts[0]), column, List.of(property), true, false);
  }

  private static TableName name(String written) {
    try {
      return TableName.parse(written);
    } catch (UnsafeSqlException e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
  }
}
