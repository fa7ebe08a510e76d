package io.github.mybatisidempotent.internal.version;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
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
  private final Map<String, @Nullable Object> shown = new HashMap<>();
  private boolean whole = true;

  /** Takes the values by which the SQL picks the row, by their columns. */
  ShownKey(MetaObject object, Map<String, @Nullable Object> key) {
    this.object = object;
    List<String> properties =
        object.getOriginalObject() instanceof Map<?, ?> map
            ? map.keySet().stream().map(String::valueOf).toList()
            : List.of(object.getGetterNames());
    Object id = properties.contains("id") ? object.getValue("id") : null;
    if (id != null) {
      shown.put("id", id);
    }
    key.forEach((column, value) -> whole &= keepGivers(bare(column), value, properties));
  }

  /** A column may have a prefix that its property lacks. */
  private boolean keepGivers(String column, @Nullable Object value, List<String> properties) {
    boolean found = false;
    for (String property : properties) {
      if (property.equals("id") || endsIn(column, property)) {
        Object own = object.getValue(property);
        if (Objects.deepEquals(own, value) || String.valueOf(own).equals(String.valueOf(value))) {
          shown.put(property, own);
          found = true;
        }
      }
    }
    return found;
  }

  private static boolean endsIn(String column, String property) {
    String name = property.replace("_", "");
    return !name.isEmpty()
        && column.regionMatches(true, column.length() - name.length(), name, 0, name.length());
  }

  private static String bare(String column) {
    return NOT_OF_A_NAME.matcher(column).replaceAll("");
  }

  /** Whether the object had all of the key. */
  boolean isWhole() {
    return whole;
  }

  boolean hasChanged() {
    return shown.entrySet().stream()
        .anyMatch(each -> !Objects.deepEquals(each.getValue(), object.getValue(each.getKey())));
  }
}
