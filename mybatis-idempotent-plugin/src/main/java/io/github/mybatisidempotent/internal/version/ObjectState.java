package io.github.mybatisidempotent.internal.version;

import io.github.mybatisidempotent.internal.jdk.Access;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Currency;
import java.util.Date;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * All that an object leads to at one moment. What cannot be compared counts as changed. It calls no
 * getter, {@code equals} or {@code hashCode} of the user's, which may load lazily or run in a
 * circle.
 */
final class ObjectState {
  /** Each of a batch's objects may lead to all the others. */
  private static final int MAX_VALUES = 500;

  private static final Set<Class<?>> IMMUTABLE =
      Set.of(
          String.class,
          Boolean.class,
          Character.class,
          Byte.class,
          Short.class,
          Integer.class,
          Long.class,
          Float.class,
          Double.class,
          BigInteger.class,
          BigDecimal.class,
          UUID.class,
          Locale.class,
          Currency.class,
          Class.class);

  private static final ClassValue<List<Field>> FIELDS =
      new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
          List<Field> fields = new ArrayList<>();
          for (Class<?> each = type; each != null; each = each.getSuperclass()) {
            for (Field field : each.getDeclaredFields()) {
              if (!field.isSynthetic()
                  && !Modifier.isStatic(field.getModifiers())
                  && Access.tryOpen(field)) {
                fields.add(field);
              }
            }
          }
          return fields;
        }
      };

  /** Stands for an object whose parts start at this place among the values. */
  private record Opened(Class<?> type, int start) {}

  private final Object object;
  private final @Nullable List<@Nullable Object> values;

  ObjectState(Object object) {
    this.object = object;
    values = read();
  }

  boolean hasChanged() {
    return values == null || !values.equals(read());
  }

  /** Null if it cannot be compared. */
  private @Nullable List<@Nullable Object> read() {
    List<@Nullable Object> all = new ArrayList<>();
    all.add(object);
    IdentityHashMap<Object, Opened> opened = new IdentityHashMap<>();
    for (int i = 0; i < all.size(); i++) {
      Object value = all.get(i);
      if (value instanceof Date || value instanceof byte[]) {
        all.set(i, GuardedSql.snapshot(value));
      } else if (value != null && !isImmutable(value)) {
        boolean first = opened.putIfAbsent(value, new Opened(value.getClass(), all.size())) == null;
        if (first && !addParts(value, all)) {
          return null;
        }
        all.set(i, opened.get(value));
      }
    }
    return all;
  }

  private static boolean isImmutable(Object value) {
    return IMMUTABLE.contains(value.getClass())
        || value instanceof Enum
        || value.getClass().getName().startsWith("java.time.");
  }

  /** Returns false if they are hidden, or too many. */
  private static boolean addParts(Object value, List<@Nullable Object> all) {
    int room = MAX_VALUES - all.size();
    try {
      if (value instanceof Map<?, ?> map && map.size() <= room) {
        all.addAll(map.keySet());
        all.addAll(map.values());
      } else if (value instanceof Collection<?> elements && elements.size() <= room) {
        all.addAll(elements);
      } else if (value.getClass().isArray() && Array.getLength(value) <= room) {
        for (int i = 0; i < Array.getLength(value); i++) {
          all.add(Array.get(value, i));
        }
      } else if (value instanceof Map
          || value instanceof Collection
          || value.getClass().isArray()
          || Access.isJdks(value.getClass())) {
        return false;
      }
      for (Field field : FIELDS.get(value.getClass())) {
        all.add(field.get(value));
      }
      return all.size() <= MAX_VALUES;
    } catch (RuntimeException | IllegalAccessException unreadable) {
      return false;
    }
  }
}
