package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.mapper.DeclaredPath;
import io.github.mybatisidempotent.internal.mapper.KeyProperties;
import io.github.mybatisidempotent.internal.mapper.MapperMethodInfo;
import io.github.mybatisidempotent.internal.mapper.MethodCheck;
import io.github.mybatisidempotent.internal.mapper.PropertyPath;
import io.github.mybatisidempotent.internal.mybatis.DerivedStatement;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.write.Request;
import io.github.mybatisidempotent.internal.write.Writer;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.ibatis.binding.MapperMethod.ParamMap;
import org.apache.ibatis.executor.keygen.KeyGenerator;
import org.apache.ibatis.executor.keygen.SelectKeyGenerator;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/** The collection parameter of a method whose elements are guarded one by one. Thread-safe. */
public final class EachRule {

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

  /** The mapper and method, for messages. */
  final String method;

  /** As {@code @DedupInsert} has them, or empty. */
  final List<String> keyPaths;

  final List<String> fingerprintPaths;

  /** The names of the parameters that all elements share. */
  final Set<String> otherNames;

  private final Set<String> collectionNames = new LinkedHashSet<>();
  private volatile @Nullable MappedStatement latest;
  private volatile Map.@Nullable Entry<MappedStatement, ReadNames> latestNames;

  EachRule(MapperMethodInfo method, MethodCheck check) {
    configuration = check.configuration;
    this.method = check.name;
    DedupInsert dedup = method.annotation(DedupInsert.class);
    keyPaths = dedup == null ? List.of() : List.of(dedup.key());
    fingerprintPaths = dedup == null ? List.of() : List.of(dedup.fingerprint());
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
      collectionNames.addAll(DeclaredPath.BARE_NAMES);
    }
  }

  public Writer writer(Request request) {
    if (request.returned() != null) {
      throw request.plan().refusal(NOT_FOR_SELECTS);
    }
    return loops ? new LoopWriter(request, this) : new ElementWriter(request, this);
  }

  /**
   * Whether MyBatis and the other plugins get the element itself. MyBatis can bind a plain value
   * that has no type handler only from a map.
   */
  boolean passesBare(Object element) {
    return bare
        && !loops
        && (!PropertyPath.isValue(element.getClass())
            || MyBatisInternals.hasTypeHandler(configuration, element.getClass()));
  }

  /** Whether the SQL can call the element by this name. */
  boolean namesElement(String name) {
    return collectionNames.contains(name);
  }

  /** Reads the call's collection. */
  Elements split(MappedStatement statement, @Nullable Object parameter) {
    if (!loops && MyBatisInternals.hasTypeHandler(configuration, ElementArguments.class)) {
      throw new InvalidGuardException(
          "A type handler is registered for HashMap, so MyBatis would bind all of an element's arguments as one value."
              + " Register it for Map, or name it in the placeholders that need it.");
    }
    Map<String, @Nullable Object> shared = entries(parameter);
    Object collection = collection(parameter);
    shared.keySet().removeAll(collectionNames);
    return new Elements(this, shared, collection, names(statement));
  }

  /** Whether no element has a value at the path. False for what may be iterated only once. */
  public boolean allLack(PropertyPath path, MappedStatement statement, @Nullable Object parameter) {
    Object collection = collection(parameter);
    if (!(collection instanceof Collection || collection.getClass().isArray())) {
      return false;
    }
    Elements all = split(statement, parameter);
    return IntStream.range(0, all.size()).allMatch(i -> path.read(all.parameter(i)) == null);
  }

  /** Returns the call's arguments with a new collection, of the elements at these positions. */
  Object withOnly(
      MappedStatement statement, @Nullable Object parameter, List<Integer> positions, int size) {
    Object collection = collection(parameter);
    Elements all = split(statement, parameter);
    if (all.size() != size) {
      throw new InvalidGuardException(
          "Another plugin has changed the size of '"
              + name()
              + "', so its duplicates cannot be left out. Use @Each.");
    }
    List<Object> elements = new ArrayList<>(positions.stream().map(all::element).toList());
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

  /** What the statement and the method's annotations read of an element. */
  ReadNames names(MappedStatement original) {
    Map.Entry<MappedStatement, ReadNames> known = latestNames;
    if (known == null || known.getKey() != original) {
      List<String> paths = Stream.concat(keyPaths.stream(), fingerprintPaths.stream()).toList();
      known = Map.entry(original, new ReadNames(original, paths));
      latestNames = known;
    }
    return known.getValue();
  }

  /** Returns the statement as it would be if the method took one element. */
  MappedStatement forOneElement(MappedStatement original) {
    MappedStatement known = latest;
    if (known == null || ((ElementSql) known.getSqlSource()).original != original) {
      known = forOneElement(original, keyGenerator(original));
      latest = known;
    }
    return known;
  }

  private MappedStatement forOneElement(MappedStatement original, KeyGenerator generator) {
    String[] own = original.getKeyProperties();
    String keys =
        own == null ? null : Stream.of(own).map(this::keyPath).collect(Collectors.joining(","));
    return DerivedStatement.copy(
        original,
        new ElementSql(original, this),
        builder -> builder.keyProperty(keys).keyGenerator(generator));
  }

  /** A selectKey is a statement of its own, and may call a bare element by its name too. */
  private KeyGenerator keyGenerator(MappedStatement original) {
    MappedStatement select = bare && !loops ? KeyProperties.selectKey(original) : null;
    if (select == null) {
      return original.getKeyGenerator();
    }
    return new SelectKeyGenerator(
        forOneElement(select, select.getKeyGenerator()),
        MyBatisInternals.selectsFirst(original.getKeyGenerator()));
  }

  /** Beside other parameters, MyBatis needs to be told whose property a generated key is. */
  private String keyPath(String keyProperty) {
    String[] path = keyProperty.strip().split("\\.", 2);
    if (path.length == 2 && otherNames.contains(path[0])) {
      return keyProperty;
    }
    boolean named = path.length == 2 && collectionNames.contains(path[0]);
    return (bare && !loops ? "" : name() + ".") + (named ? path[1] : keyProperty.strip());
  }

  String name() {
    return elementNames.get(0);
  }

  /**
   * Returns the arguments behind the parameter of one element's statement, which a plugin may have
   * replaced with a copy. Null if it is not of that form.
   */
  @Nullable ElementArguments argumentsOf(@Nullable Object parameter) {
    if (parameter instanceof ElementArguments arguments) {
      return arguments;
    }
    Map<String, @Nullable Object> shared = bare ? Map.of() : entries(parameter);
    Object element = bare ? parameter : shared.get(name());
    return element == null ? null : new ElementArguments(this, shared, element);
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
