package io.github.mybatisidempotent.internal;

import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/** Follows a property path through a method's declared types, to find mistakes before any call. */
final class DeclaredPath {
  private DeclaredPath() {}

  /** Returns the boxed type at the path's end, or nothing if only a call can tell. */
  static Optional<Class<?>> typeOf(
      PropertyPath path, Declaration method, Configuration configuration) {
    PropertyPath.Step head = path.steps.get(0);
    List<Class<?>> types =
        Stream.of(method.parameterTypes).<Class<?>>map(Declaration::erase).toList();
    List<Class<?>> owners = types.stream().filter(type -> head.ofClass(type) != null).toList();
    if (method.passesArgumentBare() && path.namesBareArgument && owners.isEmpty()) {
      return follow(path, 1, types.get(0));
    }
    for (int i = 0; i < types.size() && !(method.passesArgumentBare() && !owners.isEmpty()); i++) {
      if (head.name.equals(method.parameterName(i, configuration))
          || head.name.equals("param" + (i + 1))) {
        return follow(path, 1, types.get(i));
      }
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

  /** Returns what a collection or an array holds, or null for any other type. */
  static @Nullable Class<?> elementType(Type type) {
    Class<?> raw = Declaration.erase(type);
    if (raw.isArray()) {
      return raw.getComponentType();
    }
    if (!Iterable.class.isAssignableFrom(raw)) {
      return null;
    }
    return type instanceof ParameterizedType generic
        ? Declaration.erase(generic.getActualTypeArguments()[0])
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
