package io.github.mybatisidempotent.internal.table;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.mapper.PropertyPath;
import io.github.mybatisidempotent.internal.sql.InsertedVersions.Row;
import io.github.mybatisidempotent.internal.sql.TableWrite;
import io.github.mybatisidempotent.internal.version.VersionType;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.ibatis.binding.MapperMethod.ParamMap;
import org.jspecify.annotations.Nullable;

/** Finds the object, with a version, that each row of one INSERT is made from. Immutable. */
final class RowObjects {
  final GuardedTable table;
  private final TableWrite write;
  private final Set<String> keyColumns = new HashSet<>();
  private final Set<String> primaryColumns = new HashSet<>();

  RowObjects(TableWrite write, Guard guard) {
    this.write = write;
    table = guard.table();
    for (Guard.Key key : guard.keys(write, false)) {
      keyColumns.addAll(key.columns());
      if (key.primary()) {
        primaryColumns.addAll(key.columns());
      }
    }
  }

  /** The row is at {@code index} among all the {@code rows} of the SQL. */
  @Nullable Object of(Row row, int index, int rows, CallArguments arguments) {
    return table.properties().stream()
        .map(property -> of(row, index, rows, arguments, property))
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  private @Nullable Object of(
      Row row, int index, int rows, CallArguments arguments, String property) {
    String holder = giverOfMost(row, arguments);
    List<Object> owners = arguments.owners(property);
    List<@Nullable Object> candidates = new ArrayList<>();
    Object giver = holder == null ? null : arguments.object(holder);
    candidates.add(giver);
    // MyBatis 3.6 keeps no element of a loop, and Flex binds by position.
    if (rows > 1 || owners.isEmpty() || (holder != null && arguments.isElement(holder))) {
      List<Object> elements = arguments.elements(holder == null ? "" : holder, property);
      if (elements.size() == rows) {
        candidates.add(elements.get(index));
      } else if (giver == null && holder != null && arguments.isElement(holder)) {
        candidates.add(arguments.nextElement(holder, elements, row.text()));
      }
    }
    owners.stream()
        .filter(owner -> holder == null || arguments.entityOf(owner) != null)
        .forEach(candidates::add);
    for (Object candidate : candidates) {
      if (candidate != null
          && hasVersion(candidate, property, arguments)
          && fits(candidate, row, arguments)) {
        return holder != null && refersToIt(candidate, holder, row, arguments) ? null : candidate;
      }
    }
    return null;
  }

  /** The path of the object that gives most of the row's values; null if it binds none. */
  private static @Nullable String giverOfMost(Row row, CallArguments arguments) {
    Map<String, Integer> values = new LinkedHashMap<>();
    for (int i = 0; i < row.text().placeholders(); i++) {
      values.merge(
          Arguments.holderOf(requireNonNull(arguments.path(row.text().first() + i))),
          1,
          Integer::sum);
    }
    return values.entrySet().stream()
        .max(Map.Entry.comparingByValue())
        .map(Map.Entry::getKey)
        .orElse(null);
  }

  /** A property of that name may also be text, such as the release of a program. */
  private static boolean hasVersion(Object candidate, String property, CallArguments arguments) {
    if (candidate instanceof ParamMap
        || !ArgumentValues.has(arguments.configuration, candidate, property)) {
      return false;
    }
    var version = PropertyPath.property(arguments.configuration, candidate, property);
    Object value = version.get(candidate);
    return VersionType.mayBe(value == null ? version.type() : value.getClass());
  }

  private boolean fits(Object candidate, Row row, CallArguments arguments) {
    Entity entity = arguments.entityOf(candidate);
    if (entity != null) {
      return entity.isOf(write.table(), table);
    }
    long alike =
        row.columns().stream()
            .filter(
                column ->
                    ArgumentValues.has(
                        arguments.configuration, candidate, ColumnNames.propertyOf(column)))
            .count();
    return (row.version() != null && row.version().placeholders() > 0)
        || alike * 2 >= row.columns().size();
  }

  /** Whether the object has a key of its own, which is not the row's. */
  private boolean refersToIt(Object candidate, String holder, Row row, CallArguments arguments) {
    boolean refers = false;
    for (int i = 0; i < Math.min(row.columns().size(), row.placeholders().size()); i++) {
      int placeholder = row.placeholders().get(i);
      String path = placeholder < 0 ? null : arguments.path(placeholder);
      if (path == null || !Arguments.holderOf(path).equals(holder)) {
        continue;
      }
      String column = ColumnNames.bare(row.columns().get(i));
      String name = path.substring(holder.length());
      if (!ArgumentValues.has(arguments.configuration, candidate, name)) {
        continue;
      }
      if (!primaryColumns.contains(column)) {
        refers |= name.equals("id") && !column.equals("id") && !keyColumns.contains(column);
      } else if (name.equals("id") || ColumnNames.correspond(column, name)) {
        return false;
      } else {
        refers |=
            ArgumentValues.has(arguments.configuration, candidate, ColumnNames.propertyOf(column));
      }
    }
    return refers;
  }
}
