package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/**
 * Renders SQL for the element of a method's sole parameter. As in a method for one element, {@code
 * _parameter} and a provider's argument are the element itself. Thread-safe.
 */
final class BareElement {
  private static final int MAX_TYPES = 64;

  /** A map's entries, and the map itself under the collection's names. */
  @SuppressWarnings("serial") // It lives for one rendering.
  private static final class Entries extends LinkedHashMap<Object, @Nullable Object> {
    private final Map<String, @Nullable Object> arguments;

    Entries(Map<?, ?> element, Map<String, @Nullable Object> arguments) {
      super(element);
      this.arguments = arguments;
    }

    @Override
    public @Nullable Object get(Object key) {
      return arguments.get(key);
    }
  }

  private final MappedStatement statement;

  /** The types of element that the SQL has called by the collection's name. */
  private final Set<Class<?>> named = ConcurrentHashMap.newKeySet();

  BareElement(MappedStatement statement) {
    this.statement = statement;
  }

  /** {@code arguments} answer to the element's properties and to the collection's names. */
  BoundSql render(Object element, Map<String, @Nullable Object> arguments) {
    if (named.contains(element.getClass())) {
      return statement.getBoundSql(arguments);
    }
    try {
      return statement.getBoundSql(
          element instanceof Map<?, ?> map
                  && !MyBatisInternals.hasTypeHandler(statement.getConfiguration(), map.getClass())
              ? new Entries(map, arguments)
              : element);
    } catch (PersistenceException unknownName) {
      BoundSql bound = statement.getBoundSql(arguments);
      if (named.size() < MAX_TYPES) {
        named.add(element.getClass());
      }
      return bound;
    }
  }
}
