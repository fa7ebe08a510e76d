package io.github.mybatisidempotent.internal.version;

import io.github.mybatisidempotent.internal.jdk.Access;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Currency;
import java.util.Date;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that an object leads to at one moment. What cannot be compared counts as changed. It calls no
 * getter, {@code equals} or {@code hashCode} of the user's, which may load lazily or run in a
 * circle.
 */
final class ObjectState {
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
          URI.class,
          Locale.class,
          Currency.class,
          Class.class);

  /** Empty if some are closed to us, as those of the JDK's classes are. */
  private static final ClassValue<Optional<List<Field>>> FIELDS =
      new ClassValue<>() {
        @Override
        protected Optional<List<Field>> computeValue(Class<?> type) {
          return Optional.of(
                  Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass)
                      .flatMap(each -> Stream.of(each.getDeclaredFields()))
                      .filter(field -> !Modifier.isStatic(field.getModifiers()))
                      .toList())
              .filter(fields -> fields.stream().allMatch(Access::tryOpen));
        }
      };

  /** Stands for an object whose parts start at this place among the values. */
  private record Opened(Class<?> type, int number, int start) {}

  private final Object object;
  private final int maxValues;
  private final @Nullable List<@Nullable Object> values;

  ObjectState(Object object, int maxValues) {
    this.maxValues = maxValues;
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
      if (value instanceof Date) {
        all.set(i, GuardedSql.snapshot(value));
      } else if (value != null && !isImmutable(value)) {
        boolean first =
            opened.putIfAbsent(value, new Opened(value.getClass(), opened.size(), all.size()))
                == null;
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
  private boolean addParts(Object value, List<@Nullable Object> all) {
    int room = maxValues - all.size();
    // Another's collection may load its elements when it is asked.
    boolean jdks = Access.isJdks(value.getClass());
    try {
      if (value.getClass().isArray()) {
        for (int i = 0; i < Math.min(Array.getLength(value), room + 1); i++) {
          all.add(Array.get(value, i));
        }
      } else if (jdks && value instanceof Map<?, ?> map && map.size() <= room) {
        all.addAll(map.keySet());
        all.addAll(map.values());
      } else if (jdks && value instanceof Collection<?> elements && elements.size() <= room) {
        all.addAll(elements);
      } else {
        Optional<List<Field>> fields = FIELDS.get(value.getClass());
        if (fields.isEmpty()) {
          return false;
        }
        for (Field field : fields.get()) {
          all.add(field.get(value));
        }
      }
      return all.size() <= maxValues;
    } catch (RuntimeException | IllegalAccessException | LinkageError unreadable) {
      return false;
    }
  }
}
