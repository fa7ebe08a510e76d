package io.github.mybatisidempotent.internal.dedup;

import io.github.mybatisidempotent.internal.jdk.Access;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Compares a result with its decoded copy. The application's classes are compared field by field,
 * since their {@code equals} may be missing, or may look at an id alone. It names places and
 * classes, and never values.
 */
final class Difference {
  private static final int MAX_DEPTH = 200;

  /** The pairs that are being compared, so that a circle ends. */
  private final IdentityHashMap<Object, Object> open = new IdentityHashMap<>();

  private final Map<Class<?>, Optional<List<Field>>> fields = new HashMap<>();

  private Difference() {}

  /** Returns null if there is none. */
  static @Nullable String between(Object result, @Nullable Object copy) {
    String found = new Difference().of(result, copy);
    return found == null ? null : "result" + found;
  }

  /** The rest of the path, and what differs there. */
  @SuppressWarnings("ReferenceEquality") // Identity is what ends a circle.
  private @Nullable String of(@Nullable Object value, @Nullable Object copy) {
    if (value == copy) {
      return null;
    }
    if (value == null || copy == null) {
      return value == null ? " is null, and comes back with a value" : " comes back as null";
    }
    if (value instanceof String || value instanceof Enum) {
      return byEquals(value, copy);
    }
    if (open.containsKey(value)) {
      return open.get(value) == copy ? null : " refers to itself, and its copy does not";
    }
    if (open.size() == MAX_DEPTH) {
      return " nests deeper than " + MAX_DEPTH + " levels";
    }
    open.put(value, copy);
    try {
      return ofContents(value, copy);
    } finally {
      open.remove(value);
    }
  }

  private @Nullable String ofContents(Object value, Object copy) {
    if (value instanceof Collection || value instanceof Map) {
      String found = ofElements(value, copy);
      return found == null && addsToACollection(value.getClass()) ? ofFields(value, copy) : found;
    }
    if (value instanceof Map.Entry<?, ?> entry && copy instanceof Map.Entry<?, ?> other) {
      String found = at(".key", of(entry.getKey(), other.getKey()));
      return found != null ? found : at(".value", of(entry.getValue(), other.getValue()));
    }
    if (value.getClass() != copy.getClass()) {
      return otherClass(value, copy);
    }
    if (value instanceof Object[] array) {
      return inOrder(Arrays.asList(array), Arrays.asList((Object[]) copy));
    }
    if (value instanceof Optional<?> optional) {
      return of(optional.orElse(null), ((Optional<?>) copy).orElse(null));
    }
    if (value instanceof AtomicReference<?> reference) {
      return of(reference.get(), ((AtomicReference<?>) copy).get());
    }
    if (value instanceof AtomicInteger
        || value instanceof AtomicLong
        || value instanceof AtomicBoolean
        || value instanceof StringBuilder) {
      return byEquals(value.toString(), copy.toString());
    }
    // A subclass of Date, say, keeps its value where no field shows it.
    return Access.isJdks(value.getClass()) || extendsAValue(value.getClass())
        ? byEquals(value, copy)
        : ofFields(value, copy);
  }

  private @Nullable String ofElements(Object value, Object copy) {
    if (value instanceof Map<?, ?> map) {
      return copy instanceof Map<?, ?> other ? ofEntries(map, other) : otherClass(value, copy);
    }
    if (!(copy instanceof Collection<?> other) || (value instanceof Set) != (copy instanceof Set)) {
      return otherClass(value, copy);
    }
    return value instanceof Set<?> set
        ? inAnyOrder(set, other, element -> element)
        : inOrder((Collection<?>) value, other);
  }

  private @Nullable String ofEntries(Map<?, ?> map, Map<?, ?> copy) {
    return inAnyOrder(map.entrySet(), copy.entrySet(), entry -> ((Map.Entry<?, ?>) entry).getKey());
  }

  private @Nullable String inOrder(Collection<?> elements, Collection<?> copies) {
    if (elements.size() != copies.size()) {
      return otherSize(elements, copies);
    }
    Iterator<?> copy = copies.iterator();
    int index = 0;
    for (Object element : elements) {
      String found = of(element, copy.next());
      if (found != null) {
        return "[" + index + "]" + found;
      }
      index++;
    }
    return null;
  }

  /** Pairs the elements by {@code equals} of their ids, and searches for those that have none. */
  private @Nullable String inAnyOrder(
      Collection<?> elements, Collection<?> copies, Function<Object, @Nullable Object> id) {
    if (elements.size() != copies.size()) {
      return otherSize(elements, copies);
    }
    Map<@Nullable Object, @Nullable Object> unpaired = new LinkedHashMap<>();
    copies.forEach(copy -> unpaired.put(id.apply(copy), copy));
    for (Object element : elements) {
      Object own = id.apply(element);
      String found =
          unpaired.containsKey(own)
              ? of(element, unpaired.remove(own))
              : removeMatch(element, unpaired.values());
      if (found != null) {
        return "[*]" + found;
      }
    }
    return null;
  }

  private @Nullable String removeMatch(@Nullable Object element, Collection<?> copies) {
    String found = " is lost";
    for (Iterator<?> copy = copies.iterator(); copy.hasNext(); ) {
      found = of(element, copy.next());
      if (found == null) {
        copy.remove();
        return null;
      }
    }
    return found;
  }

  private @Nullable String ofFields(Object value, Object copy) {
    if (value.getClass() != copy.getClass()) {
      return otherClass(value, copy);
    }
    List<Field> readable =
        fields.computeIfAbsent(value.getClass(), Difference::fieldsOf).orElse(null);
    if (readable == null) {
      return byEquals(value, copy);
    }
    try {
      for (Field field : readable) {
        String found = of(field.get(value), field.get(copy));
        if (found != null) {
          return "." + field.getName() + found;
        }
      }
      return null;
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Those that the application's classes declare. Empty if a module hides them. */
  private static Optional<List<Field>> fieldsOf(Class<?> type) {
    List<Field> all = new ArrayList<>();
    for (Class<?> each = type; !Access.isJdks(each); each = each.getSuperclass()) {
      for (Field field : each.getDeclaredFields()) {
        if (!field.isSynthetic()
            && (field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0) {
          if (!Access.tryOpen(field)) {
            return Optional.empty();
          }
          all.add(field);
        }
      }
    }
    return Optional.of(all);
  }

  /** As a page of rows does, which is an {@code ArrayList} with a total. */
  private boolean addsToACollection(Class<?> type) {
    return extendsAValue(type)
        && !fields.computeIfAbsent(type, Difference::fieldsOf).orElse(List.of()).isEmpty();
  }

  /** Whether it is the application's subclass of a class of the JDK that holds something. */
  private static boolean extendsAValue(Class<?> type) {
    Class<?> base = type;
    while (!Access.isJdks(base)) {
      base = base.getSuperclass();
    }
    return base != type && base != Object.class && !Modifier.isAbstract(base.getModifiers());
  }

  private static @Nullable String byEquals(Object value, Object copy) {
    if (Objects.deepEquals(value, copy)) {
      return null;
    }
    return value.getClass() == copy.getClass()
        ? " comes back with another value"
        : otherClass(value, copy);
  }

  private static String otherClass(Object value, Object copy) {
    return " is a "
        + value.getClass().getTypeName()
        + ", and comes back as a "
        + copy.getClass().getTypeName();
  }

  private static String otherSize(Collection<?> elements, Collection<?> copies) {
    return " has " + elements.size() + " elements, and comes back with " + copies.size();
  }

  private static @Nullable String at(String step, @Nullable String found) {
    return found == null ? null : step + found;
  }
}
