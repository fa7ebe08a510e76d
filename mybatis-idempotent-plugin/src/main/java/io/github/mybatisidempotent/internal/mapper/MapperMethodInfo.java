package io.github.mybatisidempotent.internal.mapper;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.Each;
import io.github.mybatisidempotent.ExpectRows;
import io.github.mybatisidempotent.InsertIfAbsent;
import io.github.mybatisidempotent.UniqueInsert;
import io.github.mybatisidempotent.VersionBumped;
import io.github.mybatisidempotent.VersionGuarded;
import io.github.mybatisidempotent.VersionIgnored;
import java.lang.annotation.Annotation;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Parameter;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.WildcardType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.reflection.TypeParameterResolver;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/**
 * A mapper method as its mapper sees it: generic types resolved, overridden annotations inherited.
 */
public final class MapperMethodInfo {
  private static final List<Class<? extends Annotation>> OURS =
      List.of(
          VersionGuarded.class,
          VersionBumped.class,
          VersionIgnored.class,
          ExpectRows.class,
          DedupInsert.class,
          UniqueInsert.class,
          InsertIfAbsent.class);

  public final Method method;

  /** For the parameter whose elements are guarded one by one, the type of an element. */
  public final Type[] parameterTypes;

  /** The index of that parameter, or -1. */
  public int each = -1;

  /** Whether the SQL has its own loop over that parameter, in place of {@link Each}. */
  public boolean loops;

  /** The parameters that have {@link Each}. */
  public final NavigableSet<Integer> marked = new TreeSet<>();

  private final Map<Class<?>, Annotation> annotations = new HashMap<>();

  private MapperMethodInfo(Method method, Type[] parameterTypes) {
    this.method = method;
    this.parameterTypes = parameterTypes;
  }

  /** Returns the overloads of each method name that has one of our annotations. */
  public static Map<String, List<MapperMethodInfo>> annotatedIn(Class<?> mapper) {
    List<Method> methods = methodsNearestFirst(mapper);
    Set<String> names =
        methods.stream()
            .filter(MapperMethodInfo::isAnnotated)
            .map(Method::getName)
            .collect(Collectors.toSet());
    return overloads(mapper, methods, names);
  }

  /** The method behind a statement of the mapper, whether or not it has our annotations. */
  public static Optional<MapperMethodInfo> named(Class<?> mapper, String name) {
    return overloads(mapper, methodsNearestFirst(mapper), Set.of(name)).values().stream()
        .flatMap(List::stream)
        .filter(overload -> !overload.hasBody())
        .findFirst();
  }

  private static Map<String, List<MapperMethodInfo>> overloads(
      Class<?> mapper, List<Method> methods, Set<String> names) {
    Map<List<Object>, MapperMethodInfo> bySignature = new LinkedHashMap<>();
    for (Method method : methods) {
      if (names.contains(method.getName())) {
        Type[] types = resolveParameterTypes(method, mapper);
        List<Object> signature = List.of(method.getName(), erased(types));
        bySignature
            .computeIfAbsent(signature, unused -> new MapperMethodInfo(method, types))
            .inherit(method);
      }
    }
    return bySignature.values().stream()
        .collect(Collectors.groupingBy(declaration -> declaration.method.getName()));
  }

  public static Optional<String> firstAnnotatedMethod(Class<?> type) {
    return methodsNearestFirst(type).stream()
        .filter(MapperMethodInfo::isAnnotated)
        .map(Method::getName)
        .findFirst();
  }

  public <A extends Annotation> @Nullable A annotation(Class<A> type) {
    return type.cast(annotations.get(type));
  }

  public boolean isAnnotated() {
    return !annotations.isEmpty() || !marked.isEmpty();
  }

  public int annotationCount() {
    return annotations.size();
  }

  public boolean agreesWith(MapperMethodInfo other) {
    return annotations.equals(other.annotations) && marked.equals(other.marked);
  }

  /** From now on the method is judged as if it took one element of this parameter. */
  public void takeElementOf(int index, Class<?> elementType, boolean loops) {
    this.each = index;
    this.loops = loops;
    parameterTypes[index] = elementType;
  }

  public boolean hasBody() {
    return !Modifier.isAbstract(method.getModifiers());
  }

  /** The name that MyBatis gives the parameter, as in its ParamNameResolver. */
  public String parameterName(int index, Configuration configuration) {
    Parameter parameter = method.getParameters()[index];
    Param named = parameter.getAnnotation(Param.class);
    if (named != null) {
      return named.value();
    }
    return configuration.isUseActualParamName() ? parameter.getName() : String.valueOf(index);
  }

  /** The index of the parameter that has this name, or -1. */
  public int indexOf(String name, Configuration configuration) {
    return IntStream.range(0, parameterTypes.length)
        .filter(i -> name.equals(parameterName(i, configuration)) || name.equals("param" + (i + 1)))
        .findFirst()
        .orElse(-1);
  }

  /** Whether MyBatis passes the argument itself, and not a map of named arguments. */
  public boolean passesArgumentBare() {
    return parameterTypes.length == 1
        && !method.getParameters()[0].isAnnotationPresent(Param.class);
  }

  public static Class<?> erase(Type type) {
    if (type instanceof ParameterizedType generic) {
      return erase(generic.getRawType());
    }
    if (type instanceof GenericArrayType array) {
      return erase(array.getGenericComponentType()).arrayType();
    }
    if (type instanceof WildcardType wildcard) {
      return erase(wildcard.getUpperBounds()[0]);
    }
    return type instanceof Class<?> plain ? plain : Object.class;
  }

  /** A mapper that is still generic says nothing about the classes that it will be given. */
  private static Type[] resolveParameterTypes(Method method, Class<?> mapper) {
    return mapper.getTypeParameters().length > 0
        ? method.getGenericParameterTypes()
        : TypeParameterResolver.resolveParamTypes(method, mapper);
  }

  private void inherit(Method from) {
    for (Class<? extends Annotation> type : OURS) {
      annotations.computeIfAbsent(type, unused -> from.getAnnotation(type));
    }
    if (marked.isEmpty()) {
      markedIn(from).forEach(marked::add);
    }
  }

  private static boolean isAnnotated(Method method) {
    return OURS.stream().anyMatch(method::isAnnotationPresent) || markedIn(method).count() > 0;
  }

  private static IntStream markedIn(Method method) {
    Annotation[][] parameters = method.getParameterAnnotations();
    return IntStream.range(0, parameters.length)
        .filter(i -> Stream.of(parameters[i]).anyMatch(Each.class::isInstance));
  }

  /** Whether this method stands for one of a supertype's. */
  public boolean overrides(Method other, Class<?> mapper) {
    return !other.isSynthetic()
        && other.getName().equals(method.getName())
        && erased(resolveParameterTypes(other, mapper))
            .equals(erased(resolveParameterTypes(method, mapper)));
  }

  private static List<Class<?>> erased(Type[] types) {
    return Stream.of(types).<Class<?>>map(MapperMethodInfo::erase).toList();
  }

  private static List<Method> methodsNearestFirst(Class<?> mapper) {
    return typesNearestFirst(mapper).stream()
        .flatMap(type -> Stream.of(type.getDeclaredMethods()))
        .filter(method -> !method.isSynthetic())
        .toList();
  }

  /** The mapper, and then all that it extends. */
  public static List<Class<?>> typesNearestFirst(Class<?> mapper) {
    List<Class<?>> types = new ArrayList<>(List.of(mapper));
    for (int i = 0; i < types.size(); i++) {
      Collections.addAll(types, types.get(i).getInterfaces());
    }
    // An interface that is reached twice counts at its farthest, behind all that extend it.
    return IntStream.range(0, types.size())
        .filter(i -> types.lastIndexOf(types.get(i)) == i)
        .<Class<?>>mapToObj(types::get)
        .toList();
  }
}
