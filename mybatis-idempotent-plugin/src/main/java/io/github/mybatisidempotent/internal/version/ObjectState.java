package io.github.mybatisidempotent.internal.version;

import io.github.mybatisidempotent.internal.jdk.Access;
import io.github.mybatisidempotent.internal.mapper.PropertyPath;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An object's values at one moment, without its version. It reads fields, since a getter may load
 * lazily, or make a new value each time.
 */
final class ObjectState {
  /** Such a property may be an object of its own, which is filled in place. */
  private static final Set<String> KEYS = Set.of("id", "key", "pk");

  private static final ClassValue<List<Field>> FIELDS =
      new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
          List<Field> fields = new ArrayList<>();
          for (Class<?> each = type; each != null; each = each.getSuperclass()) {
            for (Field field : each.getDeclaredFields()) {
              if (!Modifier.isStatic(field.getModifiers()) && Access.tryOpen(field)) {
                fields.add(field);
              }
            }
          }
          return fields;
        }
      };

  private final Object object;
  private final String version;
  private final List<@Nullable Object> values;

  ObjectState(Object object, String version) {
    this.object = object;
    this.version = version;
    values = read();
  }

  boolean hasChanged() {
    return !values.equals(read());
  }

  private List<@Nullable Object> read() {
    List<@Nullable Object> all = new ArrayList<>();
    addAll(object, true, all);
    return all;
  }

  private void addAll(Object holder, boolean outer, List<@Nullable Object> all) {
    if (holder instanceof Map<?, ?> map) {
      map.forEach((name, value) -> add(String.valueOf(name), value, outer, all));
      return;
    }
    for (Field field : FIELDS.get(holder.getClass())) {
      try {
        add(field.getName(), field.get(holder), outer, all);
      } catch (IllegalAccessException e) {
        throw new IllegalStateException(e);
      }
    }
  }

  private void add(String name, @Nullable Object value, boolean outer, List<@Nullable Object> all) {
    if (outer && value != null && KEYS.contains(name) && !PropertyPath.isValue(value.getClass())) {
      addAll(value, false, all);
    } else if (!(outer && name.equals(version))) {
      all.add(GuardedSql.snapshot(value));
    }
  }
}
