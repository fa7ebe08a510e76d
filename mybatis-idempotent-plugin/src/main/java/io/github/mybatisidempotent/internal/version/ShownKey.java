package io.github.mybatisidempotent.internal.version;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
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
  private boolean mappedWhole = true;

  /**
   * @param key the values by which the SQL picks the row, by their columns
   * @param mapped gives a column's property, where a mapper library knows it
   */
  ShownKey(
      MetaObject object,
      String table,
      Map<String, @Nullable Object> key,
      Function<String, @Nullable String> mapped) {
    this.object = object;
    properties =
        object.getOriginalObject() instanceof Map<?, ?> map
            ? map.keySet().stream().map(String::valueOf).toList()
            : List.of(object.getGetterNames());
    keepId();
    key.forEach(
        (column, value) -> {
          String known = mapped.apply(column);
          if (!keep(value, property -> property.equals(known))) {
            mappedWhole = false;
            // A column may have a prefix that its property lacks.
            String name = letters(column);
            if (!keep(value, property -> name.endsWith(letters(property)))) {
              keep(value, property -> isIdOf(table, property));
            }
          }
        });
  }

  /** As orderId is of t_orders. */
  private static boolean isIdOf(String table, String property) {
    if (!property.endsWith("Id")) {
      return false;
    }
    String name = letters(property.substring(0, property.length() - 2));
    return Stream.of("", "s", "es").anyMatch(plural -> letters(table).endsWith(name + plural));
  }

  /** An insert that waits in the same batch may yet generate one that is unset. */
  private void keepId() {
    Object id = properties.contains("id") ? read("id") : null;
    if (id == null || (id instanceof Number number && number.longValue() == 0)) {
      return;
    }
    if (isPlain(id)) {
      shown.put("id", id);
      return;
    }
    for (Field part : id.getClass().getDeclaredFields()) {
      String path = "id." + part.getName();
      Object value = Modifier.isStatic(part.getModifiers()) ? null : read(path);
      if (value != null && isPlain(value)) {
        shown.put(path, value);
      }
    }
  }

  /** Returns whether one of these properties has the value. */
  private boolean keep(@Nullable Object value, Predicate<String> wanted) {
    boolean found = false;
    for (String property : properties) {
      Object own = wanted.test(property) ? read(property) : null;
      if (own != null
          && (Objects.deepEquals(own, value)
              || (isPlain(own) && own.toString().equals(String.valueOf(value))))) {
        shown.put(property, own);
        found = true;
      }
    }
    return found;
  }

  /** Whether the object had all of the key, in the properties that a library has mapped to it. */
  boolean isMappedWhole() {
    return mappedWhole;
  }

  boolean hasChanged() {
    return shown.entrySet().stream()
        .anyMatch(each -> !Objects.deepEquals(each.getValue(), read(each.getKey())));
  }

  private @Nullable Object read(String path) {
    try {
      return object.getValue(path);
    } catch (RuntimeException unsetAndNotUsedByTheSql) {
      return null;
    }
  }

  /** Other classes may have no {@code equals}, and may be changed in place. */
  private static boolean isPlain(Object value) {
    return value.getClass().getName().startsWith("java.")
        || value instanceof Enum
        || value instanceof byte[];
  }

  private static String letters(String name) {
    return NOT_OF_A_NAME.matcher(name).replaceAll("").toLowerCase(Locale.ROOT);
  }
}
