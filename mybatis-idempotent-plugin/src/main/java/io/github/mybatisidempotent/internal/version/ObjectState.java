package io.github.mybatisidempotent.internal.version;

import io.github.mybatisidempotent.internal.jdk.Access;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that an object holds at one moment, however deep, without its version. It reads fields, since
 * a getter may load lazily, or make a new value each time.
 */
final class ObjectState {
  /** An object with more counts as changed. */
  private static final int MAX_VALUES = 10_000;

  private static final ClassValue<List<Field>> FIELDS =
      new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
          List<Field> fields = new ArrayList<>();
          for (Class<?> each = type; each != null; each = each.getSuperclass()) {
            for (Field field : each.getDeclaredFields()) {
              // A proxy's own fields lead into its framework.
              if (!each.getName().contains("$$")
                  && !field.isSynthetic()
                  && !Modifier.isStatic(field.getModifiers())
                  && Access.tryOpen(field)) {
                fields.add(field);
              }
            }
          }
          return fields;
        }
      };

  private final Object object;
  private final String version;
  private final @Nullable List<@Nullable Object> values;

  ObjectState(Object object, String version) {
    this.object = object;
    this.version = version;
    values = read();
  }

  boolean hasChanged() {
    return values == null || !values.equals(read());
  }

  /** Null if there are too many, or if a collection cannot be read. */
  private @Nullable List<@Nullable Object> read() {
    try {
      return walk();
    } catch (RuntimeException lazyOrChangedByAnotherThread) {
      return null;
    }
  }

  private @Nullable List<@Nullable Object> walk() {
    List<@Nullable Object> all = new ArrayList<>();
    all.add(object);
    Set<Object> opened = Collections.newSetFromMap(new IdentityHashMap<>());
    for (int i = 0; i < all.size(); i++) {
      Object value = all.get(i);
      Stream<?> parts = value == null ? null : partsOf(value, i == 0 ? version : null);
      if (parts == null) {
        all.set(i, GuardedSql.snapshot(value));
      } else {
        int before = all.size();
        if (opened.add(value)) {
          parts.limit(MAX_VALUES).forEach(all::add);
        }
        all.set(i, all.size() - before);
      }
      if (all.size() > MAX_VALUES) {
        return null;
      }
    }
    return all;
  }

  /** Null for a plain value. */
  private static @Nullable Stream<?> partsOf(Object value, @Nullable String leftOut) {
    if (value instanceof Map<?, ?> map) {
      return map.entrySet().stream()
          .filter(entry -> !String.valueOf(entry.getKey()).equals(leftOut))
          .flatMap(entry -> Stream.of(entry.getKey(), entry.getValue()));
    }
    if (value instanceof Collection<?> elements) {
      return elements.stream();
    }
    if (value.getClass().isArray() && !(value instanceof byte[])) {
      return IntStream.range(0, Array.getLength(value)).mapToObj(i -> Array.get(value, i));
    }
    return value instanceof Enum || Access.isJdks(value.getClass())
        ? null
        : FIELDS.get(value.getClass()).stream()
            .filter(field -> !field.getName().equals(leftOut))
            .map(field -> valueOf(field, value));
  }

  private static @Nullable Object valueOf(Field field, Object holder) {
    try {
      return field.get(holder);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
  }
}
