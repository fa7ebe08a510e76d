package io.github.mybatisidempotent.internal.version;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.ibatis.reflection.MetaObject;
import org.jspecify.annotations.Nullable;

/**
 * The key that an object showed when its save was queued. SQL may take the key from a copy, such as
 * a wrapper's, which does not change when the caller fills the object with another row.
 */
final class ShownKey {
  private static final Pattern NOT_OF_A_NAME = Pattern.compile("[^\\p{L}\\p{N}]");

  private final MetaObject object;
  private final List<String> properties;
  private final Map<String, @Nullable Object> shown = new HashMap<>();
  private boolean whole = true;
  private boolean mappedWhole;

  /**
   * @param bound the properties from which the SQL itself takes a part of the key
   * @param fixed the columns of the key that have a constant in the SQL, and that it may lack
   */
  ShownKey(MetaObject object, List<String> bound, List<String> fixed) {
    this.object = object;
    properties =
        object.getOriginalObject() instanceof Map<?, ?> map
            ? map.keySet().stream().map(String::valueOf).toList()
            : List.of(object.getGetterNames());
    bound.forEach(this::keep);
    for (String column : fixed) {
      properties.stream().filter(property -> isNamedAfter(column, property)).forEach(this::keep);
    }
  }

  /**
   * Looks for the rest of the key.
   *
   * @param key the values by which the SQL picks the row, by their columns
   * @param mapped gives a column's property, where a mapper library knows it
   */
  void keep(
      GuardedSql.Facts table,
      Map<String, @Nullable Object> key,
      Function<String, @Nullable String> mapped) {
    mappedWhole = true;
    for (Map.Entry<String, @Nullable Object> column : key.entrySet()) {
      Object value = column.getValue();
      String known = mapped.apply(column.getKey());
      if (!keep(value, property -> property.equals(known))) {
        mappedWhole = false;
        String name = column.getKey();
        whole &=
            keep(
                    value,
                    property -> isNamedAfter(name, property) && !isAnothers(name, property, table))
                || keep(value, property -> isIdOf(table, property));
      }
    }
  }

  /** A column may have a prefix that its property lacks. */
  private static boolean isNamedAfter(String column, String property) {
    return letters(column).endsWith(letters(property));
  }

  /** As id is for the column user_id, if the table has an id too. */
  private static boolean isAnothers(String column, String property, GuardedSql.Facts table) {
    String name = letters(property);
    return !name.equals(letters(column.substring(column.lastIndexOf('.') + 1)))
        && table.columns().stream().anyMatch(other -> letters(other).equals(name));
  }

  /** As orderId is of t_orders, and itemId is not of an order_item that has an item_id. */
  private static boolean isIdOf(GuardedSql.Facts table, String property) {
    if (!property.endsWith("Id")
        || table.columns().stream().anyMatch(column -> isNamedAfter(column, property))) {
      return false;
    }
    String name = letters(property.substring(0, property.length() - 2));
    return Stream.of("", "s", "es")
        .anyMatch(plural -> letters(table.table()).endsWith(name + plural));
  }

  /** Returns whether one of these properties has the value, and stands for no other column. */
  private boolean keep(@Nullable Object value, Predicate<String> wanted) {
    Optional<String> found =
        properties.stream()
            .filter(wanted)
            .filter(property -> !shown.containsKey(property) && has(property, value))
            .max(Comparator.comparing(String::length));
    found.ifPresent(this::keep);
    return found.isPresent();
  }

  private void keep(String property) {
    shown.put(property, GuardedSql.snapshot(read(property)));
  }

  private boolean has(String property, @Nullable Object value) {
    Object own = read(property);
    return own != null
        && (Objects.deepEquals(own, value) || own.toString().equals(String.valueOf(value)));
  }

  /** Whether the object has a property for each column. */
  boolean isWhole() {
    return whole;
  }

  /** Whether the object had all of the key, in the properties that a library has mapped to it. */
  boolean isMappedWhole() {
    return mappedWhole;
  }

  boolean hasChanged() {
    return shown.entrySet().stream()
        .anyMatch(
            each -> !Objects.equals(each.getValue(), GuardedSql.snapshot(read(each.getKey()))));
  }

  private @Nullable Object read(String path) {
    try {
      return object.getValue(path);
    } catch (RuntimeException unsetAndNotUsedByTheSql) {
      return null;
    }
  }

  private static String letters(String name) {
    return NOT_OF_A_NAME.matcher(name).replaceAll("").toLowerCase(Locale.ROOT);
  }
}
