package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.internal.mapper.Property;
import io.github.mybatisidempotent.internal.mapper.PropertyPath;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Calendar;
import java.util.Collection;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Notes what an object and those near it hold, to tell later what has changed in place. It reads
 * fields, since a getter may load or compute.
 */
final class Snapshots {
  /** From a call's arguments to an element, its list of children, and a child's fields. */
  private static final int MAX_DEPTH = 4;

  /** An element may refer to a parent that holds the whole list. */
  private static final int MAX_OBJECTS = 32;

  private static final int MAX_ENTRIES = 1024;

  private record Held(Object holder, Property property, @Nullable Object value) {}

  /** The values at one moment. */
  static final class Snapshot {
    private final List<Held> values = new ArrayList<>();

    /** The values that have been replaced since. One that was null has only been filled in. */
    List<Edit> edits() {
      List<Edit> edits = new ArrayList<>(0);
      for (Held held : values) {
        Object now = held.property.get(held.holder);
        if (held.value != null && !Objects.equals(held.value, now)) {
          edits.add(new Edit(held.holder, held.property, held.value, now));
        }
      }
      return edits;
    }
  }

  private record OfField(Field field) implements Property {
    @Override
    public @Nullable Object get(Object holder) {
      try {
        return field.get(holder);
      } catch (IllegalAccessException e) {
        throw new LinkageError("The field was made accessible", e);
      }
    }

    @Override
    public void set(Object holder, @Nullable Object value) {
      try {
        field.set(holder, value);
      } catch (IllegalAccessException e) {
        throw new LinkageError("A field that has changed is not final", e);
      }
    }

    @Override
    public Class<?> type() {
      return Property.box(field.getType());
    }
  }

  private final Map<Class<?>, List<Property>> fields = new HashMap<>();

  Snapshot take(@Nullable Object root) {
    Snapshot snapshot = new Snapshot();
    List<Object> found = new ArrayList<>();
    reach(root, found);
    for (int depth = 0, next = 0; depth < MAX_DEPTH; depth++) {
      for (int end = found.size(); next < end; next++) {
        Object holder = found.get(next);
        if (holder instanceof Collection<?> items) {
          items.stream().limit(MAX_OBJECTS).forEach(item -> reach(item, found));
          continue;
        }
        for (Property property : propertiesOf(holder)) {
          Object value = property.get(holder);
          snapshot.values.add(new Held(holder, property, value));
          reach(value, found);
        }
      }
    }
    return snapshot;
  }

  /**
   * Whether an element's arguments lead to an object that is sought. Only the element's own
   * collections are followed, since a parent's holds all of its siblings.
   */
  boolean refersTo(Object element, Object arguments, Predicate<Object> sought) {
    List<Object> found = new ArrayList<>();
    reach(element, found);
    reach(arguments, found);
    for (int next = 0; next < found.size(); next++) {
      Object holder = found.get(next);
      if (sought.test(holder)) {
        return true;
      }
      if (holder instanceof Collection) {
        continue;
      }
      for (Property property : propertiesOf(holder)) {
        Object value = property.get(holder);
        if (holder == element && value instanceof Collection<?> items && isData(items)) {
          if (items.stream().limit(MAX_ENTRIES).anyMatch(sought)) {
            return true;
          }
        } else {
          reach(value, found);
        }
      }
    }
    return false;
  }

  /** A number that changes when what the object holds does. */
  long digest(Object root) {
    long digest = hash(root);
    for (Held held : take(root).values) {
      digest = digest * 0x9E3779B97F4A7C15L + hash(held.value);
    }
    return digest;
  }

  private static void reach(@Nullable Object value, List<Object> found) {
    if (value != null && found.size() < MAX_OBJECTS && isData(value)) {
      for (Object known : found) {
        if (known == value) {
          return;
        }
      }
      found.add(value);
    }
  }

  /**
   * Another library's collection may be lazy, and MyBatis's lazy loader leads to all of MyBatis.
   */
  private static boolean isData(Object value) {
    String type = value.getClass().getName();
    if (value instanceof Collection) {
      return value instanceof ArrayList || type.startsWith("java.util.");
    }
    return value instanceof Map
        || !(PropertyPath.isValue(value.getClass()) || type.startsWith("org.apache.ibatis."));
  }

  private List<Property> propertiesOf(Object holder) {
    if (holder instanceof Map<?, ?> map) {
      return map.keySet().stream()
          .limit(MAX_ENTRIES)
          .filter(String.class::isInstance)
          .<Property>map(key -> new Property.OfMap((String) key))
          .toList();
    }
    return fields.computeIfAbsent(holder.getClass(), Snapshots::fieldsOf);
  }

  private static List<Property> fieldsOf(Class<?> type) {
    return Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass)
        .flatMap(each -> Stream.of(each.getDeclaredFields()))
        .filter(field -> !Modifier.isStatic(field.getModifiers()) && !field.isSynthetic())
        .filter(Field::trySetAccessible)
        .<Property>map(OfField::new)
        .toList();
  }

  /** A bean's own hashCode may leave fields out, or go round in circles. */
  private static int hash(@Nullable Object value) {
    if (value instanceof CharSequence || value instanceof Number || value instanceof Character) {
      return value.toString().hashCode();
    }
    if (value instanceof byte[] bytes) {
      return Arrays.hashCode(bytes);
    }
    return value instanceof Date || value instanceof Calendar || value instanceof Boolean
        ? value.hashCode()
        : System.identityHashCode(value);
  }
}
