package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.mapper.PropertyPath;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/** Reads beans, maps and collections among a call's arguments, whichever of them it is given. */
final class ArgumentValues {
  private ArgumentValues() {}

  /** Whether a map has the key, or a bean a getter or field of that name. */
  static boolean has(Configuration configuration, @Nullable Object object, String property) {
    return object instanceof Map<?, ?> map
        ? hasKey(map, property)
        : object != null
            && !PropertyPath.isValue(object.getClass())
            && MyBatisInternals.reflector(configuration, object.getClass()).hasGetter(property);
  }

  static boolean hasKey(Map<?, ?> map, String key) {
    try {
      return map.containsKey(key);
    } catch (ClassCastException keysAreNotText) {
      return false;
    }
  }

  /** The value at a path, or null if there is none. The empty path is the object itself. */
  static @Nullable Object find(
      Configuration configuration, @Nullable Object parameter, String path) {
    if (path.isEmpty() || parameter == null) {
      return parameter;
    }
    if (parameter instanceof Map<?, ?> named && hasKey(named, path)) {
      return named.get(path);
    }
    try {
      return configuration.newMetaObject(parameter).getValue(path);
    } catch (PersistenceException | UnsupportedOperationException noSuchPath) {
      return null;
    }
  }

  /** The elements of an array or a collection. Anything else has none. */
  static Stream<?> elementsOf(@Nullable Object many, boolean mapsToo) {
    return many instanceof Object[] array
        ? Arrays.stream(array)
        : many instanceof Collection<?> collection
            ? collection.stream()
            : mapsToo && many instanceof Map<?, ?> map ? map.values().stream() : Stream.empty();
  }
}
