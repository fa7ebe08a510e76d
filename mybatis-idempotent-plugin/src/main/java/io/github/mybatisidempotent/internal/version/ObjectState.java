package io.github.mybatisidempotent.internal.version;

import io.github.mybatisidempotent.internal.jdk.Access;
import io.github.mybatisidempotent.internal.mapper.PropertyPath;
import io.github.mybatisidempotent.internal.mybatis.BoundValues;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/**
 * An object's fields at one moment, and what its save would send. That stands in for the rest of
 * what it holds, which may lead to a parent and all of its children.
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
  private final MappedStatement statement;
  private final @Nullable Object parameter;
  private final List<@Nullable Object> values;

  ObjectState(Object object, MappedStatement statement, @Nullable Object parameter) {
    this.object = object;
    this.statement = statement;
    this.parameter = parameter;
    values = read();
  }

  boolean hasChanged() {
    return !values.equals(read());
  }

  private List<@Nullable Object> read() {
    List<@Nullable Object> all = new ArrayList<>();
    try {
      addAll(object, true, all);
      BoundSql bound = statement.getBoundSql(parameter);
      all.add(bound.getSql());
      for (int i = 0; i < bound.getParameterMappings().size(); i++) {
        Object value = BoundValues.read(statement.getConfiguration(), bound, i);
        all.add(GuardedSql.snapshot(value));
        // What a type handler takes whole, such as a list for a JSON column, may change in place.
        all.add(Arrays.deepHashCode(new Object[] {value}));
      }
    } catch (RuntimeException | IllegalAccessException unreadable) {
      all.add(new Object()); // It equals nothing.
    }
    return all;
  }

  /** A getter may load lazily, or make a new value each time. */
  private static void addAll(Object holder, boolean outer, List<@Nullable Object> all)
      throws IllegalAccessException {
    if (holder instanceof Map<?, ?> map) {
      for (Map.Entry<?, ?> entry : map.entrySet()) {
        add(outer && KEYS.contains(String.valueOf(entry.getKey())), entry.getValue(), all);
      }
      return;
    }
    for (Field field : FIELDS.get(holder.getClass())) {
      add(outer && KEYS.contains(field.getName()), field.get(holder), all);
    }
  }

  private static void add(boolean key, @Nullable Object value, List<@Nullable Object> all)
      throws IllegalAccessException {
    if (key && value != null && !PropertyPath.isValue(value.getClass())) {
      addAll(value, false, all);
    } else {
      all.add(GuardedSql.snapshot(value));
    }
  }
}
