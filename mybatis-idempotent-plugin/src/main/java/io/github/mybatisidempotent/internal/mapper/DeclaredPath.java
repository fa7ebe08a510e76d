package io.github.mybatisidempotent.internal.mapper;

import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/** Follows a property path through a method's declared types, to find mistakes before any call. */
public final class DeclaredPath {
  /** What MyBatis calls a sole collection that has no {@code @Param}. */
  public static final List<String> BARE_NAMES = List.of("collection", "list", "array");

  private DeclaredPath() {}

  /** Returns the boxed type at the path's end, or nothing if only a call can tell. */
  static Optional<Class<?>> typeOf(
      PropertyPath path, MapperMethodInfo method, Configuration configuration) {
    PropertyPath.Step head = path.steps.get(0);
    List<Class<?>> types =
        Stream.of(method.parameterTypes).<Class<?>>map(MapperMethodInfo::erase).toList();
    List<Class<?>> owners = types.stream().filter(type -> head.ofClass(type) != null).toList();
    if (method.passesArgumentBare() && path.namesBareArgument && owners.isEmpty()) {
      return follow(path, 1, types.get(0));
    }
    int named = method.indexOf(head.name, configuration);
    if (named >= 0 && !(method.passesArgumentBare() && !owners.isEmpty())) {
      return follow(path, 1, types.get(named));
    }
    if (owners.size() > 1) {
      throw path.ambiguous();
    }
    if (owners.size() == 1) {
      return follow(path, 0, owners.get(0));
    }
    if (types.stream().anyMatch(DeclaredPath::isOpen)
        || (head.index != null && method.passesArgumentBare())) {
      return Optional.empty();
    }
    throw path.missing(
        "no parameter has that name, and no argument has that property",
        Stream.of(method.parameterTypes).anyMatch(type -> elementType(type) != null));
  }

  /** The index of the collection parameter whose elements the path leads into, or -1. */
  public static int collectionOf(
      PropertyPath path, MapperMethodInfo method, Configuration configuration) {
    PropertyPath.Step head = path.steps.get(0);
    Type[] types = method.parameterTypes;
    int index =
        method.passesArgumentBare() && BARE_NAMES.contains(head.name)
            ? 0
            : method.indexOf(head.name, configuration);
    if (index < 0) {
      List<Class<?>> held =
          Stream.of(types)
              .<Class<?>>map(
                  type ->
                      Objects.requireNonNullElse(elementType(type), MapperMethodInfo.erase(type)))
              .toList();
      List<Class<?>> declaring = held.stream().filter(type -> head.ofClass(type) != null).toList();
      List<Class<?>> holders =
          declaring.isEmpty() ? held.stream().filter(DeclaredPath::isOpen).toList() : declaring;
      index = holders.size() == 1 ? held.indexOf(holders.get(0)) : -1;
    } else if (head.index != null || path.steps.size() == 1) {
      return -1;
    }
    return index >= 0 && elementType(types[index]) != null ? index : -1;
  }

  /** Returns what a collection or an array holds, or null for any other type. */
  public static @Nullable Class<?> elementType(Type type) {
    Class<?> raw = MapperMethodInfo.erase(type);
    if (raw.isArray()) {
      return raw.getComponentType();
    }
    if (!Iterable.class.isAssignableFrom(raw)) {
      return null;
    }
    return type instanceof ParameterizedType generic
        ? MapperMethodInfo.erase(generic.getActualTypeArguments()[0])
        : Object.class;
  }

  private static Optional<Class<?>> follow(PropertyPath path, int first, Class<?> start) {
    if (path.steps.stream().anyMatch(step -> step.index != null)) {
      return Optional.empty();
    }
    Class<?> type = start;
    for (PropertyPath.Step step : path.steps.subList(first, path.steps.size())) {
      Property property = step.ofClass(type);
      if (property == null) {
        if (isOpen(type)) {
          return Optional.empty();
        }
        throw path.missing(
            type.getSimpleName() + " has no '" + step.name + "'", elementType(type) != null);
      }
      type = property.type();
    }
    return type == Object.class ? Optional.empty() : Optional.of(Property.box(type));
  }

  /** Whether an argument of the type is expected to have properties that the type does not show. */
  static boolean isOpen(Class<?> type) {
    return type == Object.class
        || Map.class.isAssignableFrom(type)
        || (Modifier.isAbstract(type.getModifiers()) && !PropertyPath.isValue(type));
  }
}
