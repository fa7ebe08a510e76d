package io.github.mybatisidempotent.internal.table;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.mapper.PropertyPath;
import io.github.mybatisidempotent.internal.mybatis.BoundValues;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.sql.Fragment;
import io.github.mybatisidempotent.internal.sql.TableWrite;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.ibatis.binding.MapperMethod.ParamMap;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.ParameterMapping;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/** The arguments of one call. It notes what is asked of them, so that an answer can be kept. */
final class CallArguments implements Arguments {
  /** What an answer rests on. For a map, {@code property} is one that it has or lacks. */
  private record Seen(
      String path, @Nullable Class<?> type, @Nullable String property, boolean present) {}

  /** Tells whether another call of the same SQL would give the same answers. Immutable. */
  static final class Likeness {
    private final Seen[] seen;
    private final int[] placeholders;
    private final String[] paths;

    private Likeness(Collection<Seen> seen, Map<Integer, String> asked) {
      this.seen = seen.toArray(Seen[]::new);
      placeholders = asked.keySet().stream().mapToInt(Integer::intValue).toArray();
      paths = asked.values().toArray(String[]::new);
    }

    /** {@code bound} may be null for static SQL. */
    boolean holds(
        Configuration configuration, @Nullable Object parameter, @Nullable BoundSql bound) {
      for (int i = 0; bound != null && i < paths.length; i++) {
        List<ParameterMapping> mappings = bound.getParameterMappings();
        if (placeholders[i] >= mappings.size()
            || !paths[i].equals(mappings.get(placeholders[i]).getProperty())) {
          return false;
        }
      }
      for (Seen each : seen) {
        Object holder = find(configuration, parameter, each.path);
        if ((holder == null ? null : holder.getClass()) != each.type
            || (each.property != null
                && holder instanceof Map<?, ?> map
                && hasKey(map, each.property) != each.present)) {
          return false;
        }
      }
      return true;
    }
  }

  private final Configuration configuration;
  private final BoundSql bound;
  private final Entities entities;
  private final Set<Seen> seen = new LinkedHashSet<>();
  private final Map<Integer, String> asked = new LinkedHashMap<>();
  private boolean restsOnValues;

  CallArguments(Configuration configuration, BoundSql bound, Entities entities) {
    this.configuration = configuration;
    this.bound = bound;
    this.entities = entities;
  }

  /** Null if the answers so far rest on more than it can compare. */
  @Nullable Likeness likeness() {
    return restsOnValues ? null : new Likeness(seen, asked);
  }

  @Override
  public int placeholders() {
    return bound.getParameterMappings().size();
  }

  @Override
  public @Nullable String path(int placeholder) {
    String path = bound.getParameterMappings().get(placeholder).getProperty();
    asked.put(placeholder, path);
    return path;
  }

  @Override
  public @Nullable Class<?> type(String holder) {
    Object object = at(holder, null);
    return object == null ? null : object.getClass();
  }

  @Override
  public boolean has(String holder, String property) {
    return has(configuration, at(holder, property), property);
  }

  @Override
  public boolean isElement(String holder) {
    return !holder.isEmpty() && BoundValues.isOfLoopElement(configuration, bound, holder);
  }

  /** Flex binds by position, and a wrapper copies the values that it is given. */
  @Override
  public @Nullable String pathByValue(TableWrite write, TableWrite.Value value) {
    if (entities.all().isEmpty() || !(bound.getParameterObject() instanceof Map<?, ?> arguments)) {
      return null;
    }
    restsOnValues = true;
    Fragment fragment = value.value();
    Object given =
        fragment.placeholders() == 0
            ? fragment.sql().replace("'", "")
            : BoundValues.read(configuration, bound, fragment.first());
    for (Map.Entry<?, ?> argument : arguments.entrySet()) {
      Entity entity =
          argument.getValue() == null ? null : entities.of(argument.getValue().getClass());
      String property =
          entity == null || !entity.isOf(write.table())
              ? null
              : entity.properties().get(ColumnNames.bare(value.column()));
      Object own =
          property == null
              ? null
              : configuration.newMetaObject(argument.getValue()).getValue(property);
      if (own != null
          && given != null
          && (Objects.deepEquals(own, given) || own.toString().equals(given.toString()))) {
        return argument.getKey() + "." + property;
      }
    }
    return null;
  }

  /**
   * The object that a holder's path leads to. Null for an element that MyBatis 3.6 has not kept.
   */
  @Nullable Object object(String holder) {
    String path = holder.isEmpty() ? "" : holder.substring(0, holder.length() - 1);
    return !path.isEmpty() && bound.hasAdditionalParameter(path)
        ? bound.getAdditionalParameter(path)
        : find(configuration, bound.getParameterObject(), path);
  }

  /** The objects with this property that are arguments themselves. */
  List<Object> owners(String property) {
    return arguments()
        .filter(
            argument -> !(argument instanceof ParamMap) && has(configuration, argument, property))
        .toList();
  }

  /** The elements of the first collection among the arguments whose elements have the property. */
  List<Object> elements(String property) {
    restsOnValues = true;
    return arguments()
        .map(
            argument ->
                argument instanceof Object[] array
                    ? Arrays.asList(array)
                    : argument instanceof Collection<?> many ? many : List.of())
        .filter(many -> !many.isEmpty() && has(configuration, many.iterator().next(), property))
        .findFirst()
        .<List<Object>>map(ArrayList::new)
        .orElse(List.of());
  }

  private Stream<Object> arguments() {
    Object parameter = bound.getParameterObject();
    Set<Object> met = Collections.newSetFromMap(new IdentityHashMap<>());
    return Stream.concat(
            Stream.ofNullable(parameter),
            parameter instanceof Map<?, ?> named ? named.values().stream() : Stream.empty())
        .filter(argument -> argument != null && met.add(argument));
  }

  private @Nullable Object at(String holder, @Nullable String property) {
    Object object = object(holder);
    String path = holder.isEmpty() ? "" : holder.substring(0, holder.length() - 1);
    if (isElement(holder) || (!path.isEmpty() && bound.hasAdditionalParameter(path))) {
      restsOnValues = true;
      return object != null || property == null
          ? object
          : elements(property).stream().findFirst().orElse(null);
    }
    boolean map = object instanceof Map && property != null;
    seen.add(
        new Seen(
            path,
            object == null ? null : object.getClass(),
            map ? property : null,
            map && has(configuration, object, requireNonNull(property))));
    return object;
  }

  static boolean has(Configuration configuration, @Nullable Object object, String property) {
    return object instanceof Map<?, ?> map
        ? hasKey(map, property)
        : object != null
            && !PropertyPath.isValue(object.getClass())
            && MyBatisInternals.reflector(configuration, object.getClass()).hasGetter(property);
  }

  private static boolean hasKey(Map<?, ?> map, String key) {
    try {
      return map.containsKey(key);
    } catch (ClassCastException keysAreNotText) {
      return false;
    }
  }

  private static @Nullable Object find(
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
}
