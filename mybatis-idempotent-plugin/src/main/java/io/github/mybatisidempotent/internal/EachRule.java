package io.github.mybatisidempotent.internal;

import io.github.mybatisidempotent.InvalidGuardException;
import java.lang.reflect.Array;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.ibatis.binding.MapperMethod.ParamMap;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/** The collection parameter of a method whose elements are guarded one by one. Thread-safe. */
final class EachRule implements Scheme {
  /** What MyBatis calls a sole collection that has no {@code @Param}. */
  static final List<String> BARE_NAMES = List.of("collection", "list", "array");

  static final String NOT_FOR_SELECTS =
      "@Each, and a key for each element, work only on a write that returns a count. Make it an insert, update or delete.";

  final Configuration configuration;
  final Class<?> collectionType;

  /** Whether it is the sole parameter, with no {@code @Param}. */
  final boolean bare;

  /** Whether the SQL has its own loop over the collection, in place of {@code @Each}. */
  final boolean loops;

  /** The entries under which an element's arguments hold it; the first is the parameter's name. */
  final List<String> elementNames;

  private final Set<String> collectionNames = new LinkedHashSet<>();
  private final Set<String> otherNames;
  private volatile @Nullable MappedStatement latest;

  EachRule(Declaration method, Planner planner) {
    configuration = planner.configuration;
    int index = method.each;
    collectionType = method.method.getParameterTypes()[index];
    bare = method.passesArgumentBare();
    loops = method.loops;
    String name = method.parameterName(index, configuration);
    otherNames =
        IntStream.range(0, method.parameterTypes.length)
            .filter(i -> i != index)
            .boxed()
            .flatMap(i -> Stream.of(method.parameterName(i, configuration), "param" + (i + 1)))
            .filter(other -> !other.equals(name))
            .collect(Collectors.toUnmodifiableSet());
    String generic = "param" + (index + 1);
    elementNames = bare || otherNames.contains(generic) ? List.of(name) : List.of(name, generic);
    collectionNames.addAll(elementNames);
    if (bare) {
      collectionNames.addAll(BARE_NAMES);
    }
  }

  @Override
  public int update(
      GuardedSession session,
      Plan plan,
      MappedStatement statement,
      @Nullable Object parameter,
      Executor next)
      throws SQLException {
    List<ElementArguments> split;
    try {
      split = split(parameter);
    } catch (InvalidGuardException e) {
      throw plan.refusal(e);
    }
    if (split.isEmpty()) {
      return 0;
    }
    session.begin();
    // Before the versions are read, since the flush may raise them.
    session.flushIfBatching();
    BulkWrite write = new BulkWrite(session.transaction, plan, this, statement, parameter, split);
    next.clearLocalCache();
    if (statement.isFlushCacheRequired() || plan.version != null) {
      SharedCache.flush(next, SharedCache.of(statement));
    }
    return write.run();
  }

  @Override
  public <E> List<E> query(
      GuardedSession session,
      Plan plan,
      MappedStatement statement,
      @Nullable Object parameter,
      @Nullable BoundSql given,
      Executor next) {
    throw plan.refusal(NOT_FOR_SELECTS);
  }

  /** Returns the arguments for each element of the call's collection. */
  private List<ElementArguments> split(@Nullable Object parameter) {
    if (!loops && MyBatisInternals.hasTypeHandler(configuration, ElementArguments.class)) {
      throw new InvalidGuardException(
          "A type handler is registered for HashMap, so MyBatis would bind all of an element's arguments as one value."
              + " Register it for Map, or name it in the placeholders that need it.");
    }
    Map<String, @Nullable Object> shared = entries(parameter);
    Object collection = collection(parameter);
    shared.keySet().removeAll(collectionNames);
    Iterable<?> elements =
        collection instanceof Iterable<?> iterable
            ? iterable
            : IntStream.range(0, Array.getLength(collection))
                .mapToObj(i -> Array.get(collection, i))
                .toList();
    List<ElementArguments> split = new ArrayList<>();
    for (Object element : elements) {
      if (element == null) {
        throw new InvalidGuardException(
            "Element " + split.size() + " of '" + name() + "' is null. Leave it out.");
      }
      split.add(new ElementArguments(this, shared, element));
    }
    return split;
  }

  /** Returns the call's arguments with a new collection of the elements in place of its own. */
  Object withOnly(@Nullable Object parameter, List<Object> elements) {
    Object collection = collection(parameter);
    Object replacement = elements;
    if (collection.getClass().isArray()) {
      replacement = Array.newInstance(collection.getClass().getComponentType(), elements.size());
      for (int i = 0; i < elements.size(); i++) {
        Array.set(replacement, i, elements.get(i));
      }
    }
    Map<String, @Nullable Object> arguments =
        parameter instanceof Map && !(parameter instanceof ParamMap)
            ? new HashMap<>()
            : new ParamMap<>();
    arguments.putAll(entries(parameter));
    for (String name : collectionNames) {
      if (arguments.containsKey(name) || parameter == collection) {
        arguments.put(name, replacement);
      }
    }
    return arguments;
  }

  /** Returns the statement as it would be if the method took one element. */
  MappedStatement forOneElement(MappedStatement original) {
    MappedStatement known = latest;
    if (known == null || ((ElementSql) known.getSqlSource()).original != original) {
      String[] properties = original.getKeyProperties();
      known =
          DerivedStatement.copy(
              original,
              new ElementSql(original, this),
              builder ->
                  builder.keyProperty(
                      properties == null
                          ? null
                          : Stream.of(properties)
                              .map(this::qualify)
                              .collect(Collectors.joining(","))));
      latest = known;
    }
    return known;
  }

  /** Beside other parameters, MyBatis needs to be told whose property a generated key is. */
  private String qualify(String keyProperty) {
    String[] path = keyProperty.strip().split("\\.", 2);
    if (path.length == 2 && otherNames.contains(path[0])) {
      return keyProperty;
    }
    boolean named = path.length == 2 && collectionNames.contains(path[0]);
    return name() + "." + (named ? path[1] : keyProperty.strip());
  }

  private String name() {
    return elementNames.get(0);
  }

  private Object collection(@Nullable Object parameter) {
    Object found = parameter;
    if (parameter instanceof Map<?, ?> arguments) {
      found =
          collectionNames.stream()
              .filter(arguments::containsKey)
              .findFirst()
              .map(arguments::get)
              .orElse(null);
    }
    if (found == null || !(found instanceof Iterable || found.getClass().isArray())) {
      throw new InvalidGuardException(
          "The collection '"
              + name()
              + "' is "
              + (found == null ? "null or missing" : "a " + found.getClass().getName())
              + ". Pass a collection or an array, which may be empty.");
    }
    return found;
  }

  private static Map<String, @Nullable Object> entries(@Nullable Object parameter) {
    Map<String, @Nullable Object> entries = new HashMap<>();
    if (parameter instanceof Map<?, ?> arguments) {
      arguments.forEach((name, value) -> entries.put(String.valueOf(name), value));
    }
    return entries;
  }
}
