package io.github.mybatisidempotent.internal.version;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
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

  /**
   * @param key the values by which the SQL picks the row, by their columns
   * @param mapped gives a column's property, where a mapper library knows it
   */
  ShownKey(
      MetaObject object,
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
          // A column may have a prefix that its property lacks, and the other way round.
          String name = NOT_OF_A_NAME.matcher(column).replaceAll("");
          whole &=
              keep(value, property -> property.equals(known))
                  || keep(value, property -> property.equals("id") || endsIn(name, property))
                  || keep(value, property -> endsIn(property, "id"));
        });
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
    for (String part : object.metaObjectForProperty("id").getGetterNames()) {
      Object value = read("id." + part);
      if (value != null && isPlain(value)) {
        shown.put("id." + part, value);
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

  /** Whether the object had all of the key. */
  boolean isWhole() {
    return whole;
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

  private static boolean endsIn(String name, String end) {
    String letters = end.replace("_", "");
    return !letters.isEmpty()
        && name.regionMatches(true, name.length() - letters.length(), letters, 0, letters.length());
  }
}
