package io.github.mybatisidempotent.internal.dedup;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.jdk.Access;
import io.github.mybatisidempotent.internal.jdk.Records;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import org.apache.ibatis.executor.loader.WriteReplaceInterface;
import org.apache.ibatis.reflection.SystemMetaObject;
import org.jspecify.annotations.Nullable;

/**
 * Reads the objects of a fingerprint. It can read them as they were before an earlier call with the
 * same objects put a generated key or a new version into them.
 */
final class Payload {
  static final Payload AS_IT_IS = new Payload(List.of(), Set.of());

  /** What a property held before. Null stands for a primitive's zero too. */
  record Before(Object holder, String property, @Nullable Object value) {}

  private final List<Before> changes;

  /** The properties in which an insert into a declared table puts a 0 in the place of null. */
  private final Set<String> startingVersions;

  Payload(List<Before> changes, Set<String> startingVersions) {
    this.startingVersions = startingVersions;
    this.changes = changes;
  }

  /** Null fields are left out, so that adding a property does not change every stored digest. */
  List<List<Object>> fields(Object bean) {
    // MyBatis's lazy-loading proxy is a subclass, whose getters fill in the fields.
    boolean lazy = bean instanceof WriteReplaceInterface;
    List<List<Object>> fields = new ArrayList<>();
    for (Class<?> type = lazy ? bean.getClass().getSuperclass() : bean.getClass();
        type != null;
        type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if (!field.isSynthetic()
            && (field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0) {
          Before before = before(bean, field.getName());
          Object value = unwrap(before == null ? read(field, bean, lazy) : before.value);
          if ((value != null && !isStartingVersion(field.getName(), value))
              || field.getType().isPrimitive()) {
            fields.add(List.of(field.getName(), value == null ? 0 : value));
          }
        }
      }
    }
    return fields;
  }

  List<List<@Nullable Object>> entries(Map<?, ?> map) {
    List<List<@Nullable Object>> entries = new ArrayList<>();
    map.forEach(
        (key, value) -> {
          Before before = before(map, key);
          if (before == null || before.value != null) {
            entries.add(Arrays.asList(key, before == null ? value : before.value));
          }
        });
    return entries;
  }

  static List<@Nullable Object> components(Object record) {
    List<@Nullable Object> values = new ArrayList<>();
    try {
      for (Method accessor : Records.accessors(record.getClass())) {
        accessor.setAccessible(true);
        values.add(accessor.invoke(record));
      }
    } catch (ReflectiveOperationException e) {
      throw new InvalidGuardException(
          "The fingerprint cannot read " + record.getClass().getName() + ".", e);
    }
    return values;
  }

  /** An optional value stands for what it holds, or for null. */
  static @Nullable Object unwrap(@Nullable Object value) {
    if (value instanceof OptionalInt number) {
      return number.isPresent() ? number.getAsInt() : null;
    }
    if (value instanceof OptionalLong number) {
      return number.isPresent() ? number.getAsLong() : null;
    }
    if (value instanceof OptionalDouble number) {
      return number.isPresent() ? number.getAsDouble() : null;
    }
    return value instanceof Optional<?> optional ? unwrap(optional.orElse(null)) : value;
  }

  private boolean isStartingVersion(String property, Object value) {
    return value instanceof Number number
        && number.longValue() == 0
        && startingVersions.contains(property);
  }

  private @Nullable Before before(Object holder, @Nullable Object property) {
    for (Before change : changes) {
      if (change.holder == holder && change.property.equals(property)) {
        return change;
      }
    }
    return null;
  }

  private static @Nullable Object read(Field field, Object owner, boolean lazy) {
    if (lazy) {
      SystemMetaObject.forObject(owner).getValue(field.getName());
    }
    try {
      if (!Access.tryOpen(field)) {
        throw new IllegalAccessException("It belongs to the JDK or to a closed module");
      }
      return field.get(owner);
    } catch (IllegalAccessException e) {
      throw new InvalidGuardException(
          "The fingerprint cannot read " + field + ". Name the properties one by one.", e);
    }
  }
}
