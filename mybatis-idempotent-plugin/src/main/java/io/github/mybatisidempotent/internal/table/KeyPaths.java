package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.sql.TableName;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where one object among the arguments has its values for a table's key columns. */
record KeyPaths(
    TableName table,
    Guard guard,
    List<String> primary,
    Arguments arguments,
    String holder,
    @Nullable Class<?> type,
    @Nullable Entity entity) {
  /** A path inside the object, or null if it has none for the column. */
  @Nullable String of(String column) {
    if (entity != null && entity.properties().containsKey(column)) {
      return entity.properties().get(column);
    }
    return Stream.concat(
            Stream.of(ColumnNames.propertyOf(column), column, column.toUpperCase(Locale.ROOT)),
            primary.equals(List.of(column)) ? otherNamesOfAKey() : Stream.empty())
        .filter(name -> arguments.has(holder, name))
        .findFirst()
        .orElseGet(() -> primary.contains(column) ? inAKeyObject(column) : null);
  }

  /**
   * Whether the key may be under a name that {@link #of} does not know. A result map may give it
   * any name but another column's.
   */
  boolean mayHideAKey() {
    if (entity != null || primary.stream().allMatch(column -> of(column) != null)) {
      return false;
    }
    TableShape shape = guard.shape();
    List<TableShape.Column> columns = shape == null ? List.of() : shape.columns();
    return properties()
        .filter(
            name ->
                name.toLowerCase(Locale.ROOT).endsWith("id")
                    || KeyOwners.USUAL_NAMES.contains(name))
        .anyMatch(
            name ->
                columns.stream()
                    .map(column -> ColumnNames.bare(column.name()))
                    .noneMatch(
                        column ->
                            !primary.contains(column) && ColumnNames.correspond(column, name)));
  }

  private @Nullable String inAKeyObject(String column) {
    String property = ColumnNames.propertyOf(column);
    return KeyOwners.USUAL_NAMES.stream()
        .filter(key -> arguments.has(holder, key) && arguments.has(holder + key + ".", property))
        .map(key -> key + "." + property)
        .findFirst()
        .orElse(null);
  }

  /** Such as id, or orderId for the table orders. */
  private Stream<String> otherNamesOfAKey() {
    return Stream.concat(
        KeyOwners.USUAL_NAMES.stream(),
        properties()
            .filter(name -> name.endsWith("Id"))
            .filter(name -> ClassNames.names(name.substring(0, name.length() - 2), table)));
  }

  private Stream<String> properties() {
    return type == null || Map.class.isAssignableFrom(type)
        ? Stream.empty()
        : Stream.of(
            MyBatisInternals.reflector(arguments.configuration(), type).getGetablePropertyNames());
  }
}
