package io.github.mybatisidempotent.internal.plugin;

import io.github.mybatisidempotent.internal.mapper.FlexMethods;
import io.github.mybatisidempotent.internal.mapper.KeyProperties;
import io.github.mybatisidempotent.internal.mapper.MapperMethodInfo;
import io.github.mybatisidempotent.internal.mybatis.DerivedStatement;
import io.github.mybatisidempotent.internal.mybatis.MapperInternals;
import io.github.mybatisidempotent.internal.mybatis.StatementIds;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.ibatis.builder.annotation.ProviderSqlSource;
import org.apache.ibatis.cache.Cache;
import org.apache.ibatis.executor.keygen.SelectKeyGenerator;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/**
 * Gives a statement of its own to each annotated method whose SQL is a parent interface's. MyBatis
 * finds none for a method that is declared again, and the parent's must stay as it is for the
 * parent's other heirs. Only {@link #hasNews} and {@link #isSuperseded} are thread-safe.
 */
final class RedeclaredMethods {
  private record Heir(Class<?> mapper, MapperMethodInfo info) {
    String name() {
      return info.method.getName();
    }

    String idIn(Class<?> namespace) {
      return namespace.getName() + "." + name();
    }
  }

  private final Configuration configuration;
  private final Set<Class<?>> seen = new HashSet<>();
  private final Set<String> mistakes = new TreeSet<>();
  private final Set<Heir> parsed = new HashSet<>();

  /** The parent whose SQL each was given. */
  private final Map<Heir, Class<?>> sources = new HashMap<>();

  /** By an heir's statement, the ids under which XML that is loaded later would be nearer to it. */
  private final Map<String, List<String>> vacancies = new ConcurrentHashMap<>();

  private volatile boolean superseded;

  /** Those with no SQL so far. The XML that has it may be loaded later. */
  private final Queue<Heir> waiting = new ConcurrentLinkedQueue<>();

  RedeclaredMethods(Configuration configuration) {
    this.configuration = configuration;
  }

  /** Whether SQL has come for a method that had none, or that had a farther parent's. */
  boolean hasNews() {
    return superseded
        || (!waiting.isEmpty()
            && waiting.stream()
                .anyMatch(
                    heir ->
                        MapperMethodInfo.typesNearestFirst(heir.mapper).stream()
                            .anyMatch(type -> statement(heir, type) != null)));
  }

  /** Asked at each call, since XML for a mapper that is already known shows in no other way. */
  boolean isSuperseded(String statement) {
    for (String nearer : vacancies.getOrDefault(statement, List.of())) {
      if (configuration.hasStatement(nearer, false)) {
        superseded = true;
        return true;
      }
    }
    return false;
  }

  /** Returns whether some statement was read from a parent's annotation. */
  boolean addStatements(List<Class<?>> mappers) {
    for (Class<?> mapper : mappers) {
      if (seen.add(mapper)) {
        FlexMethods.adapt(mapper, configuration);
        MapperMethodInfo.annotatedIn(mapper)
            .values()
            .forEach(
                overloads ->
                    overloads.stream()
                        .filter(method -> method.isAnnotated() && !method.hasBody())
                        .findFirst()
                        .ifPresent(method -> waiting.add(new Heir(mapper, method))));
      }
    }
    int before = parsed.size();
    waiting.removeIf(heir -> statement(heir, heir.mapper) != null || inherit(heir));
    return parsed.size() > before;
  }

  Set<String> mistakes() {
    for (Heir heir : parsed) {
      if (isUnfinishedTemplate(heir, heir.name())
          && Stream.of(heir.mapper.getMethods()).anyMatch(other -> isFinished(heir, other))) {
        mistake(
            heir,
            "tk.mybatis had processed the mapper before this method had a statement. Repeat the parent's"
                + " provider annotation on the method, or use tk.mybatis.mapper.session.Configuration.");
      }
    }
    superseded = false;
    sources.forEach(this::checkStillNearest);
    return mistakes;
  }

  private void checkStillNearest(Heir heir, Class<?> source) {
    MappedStatement ours = configuration.getMappedStatement(heir.idIn(heir.mapper), false);
    List<Class<?>> types = MapperMethodInfo.typesNearestFirst(heir.mapper);
    List<String> vacant = new ArrayList<>();
    for (Class<?> nearer : types.subList(0, types.indexOf(source))) {
      MappedStatement late = statement(heir, nearer);
      if (late == null && configuration.hasMapper(nearer)) {
        vacant.add(heir.idIn(nearer));
      }
      if (late != null
          && nearer != heir.mapper
          && !MapperInternals.isFromAnnotation(late)
          && !late.getSqlSource().equals(ours.getSqlSource())) {
        mistake(
            heir,
            "It was given the SQL of "
                + source.getSimpleName()
                + " before that of "
                + nearer.getSimpleName()
                + " was loaded. Load the XML before the mapper, as with mapperLocations.");
      }
    }
    vacancies.put(ours.getId(), vacant);
  }

  /** Returns false if no parent has SQL for the method. */
  private boolean inherit(Heir heir) {
    for (Class<?> parent : MapperMethodInfo.typesNearestFirst(heir.mapper)) {
      MappedStatement theirs = statement(heir, parent);
      if (theirs != null && isGuardedThere(heir, parent) && otherCache(heir, theirs) == null) {
        return true;
      }
      // A provider is told the mapper that it serves, so it is read anew.
      if (theirs != null && !(theirs.getSqlSource() instanceof ProviderSqlSource)) {
        copy(heir, theirs);
      } else if (parent == heir.mapper || !parse(heir, parent)) {
        continue;
      }
      sources.put(heir, parent);
      if (MapperInternals.hasBeenCalled(configuration, heir.mapper, heir.name())) {
        mistake(
            heir,
            "It was called before any session had been opened, and MyBatis has tied it to the unguarded statement of "
                + parent.getSimpleName()
                + ". Open and close a session at start-up, once the mappers are added.");
      }
      return true;
    }
    return false;
  }

  /** Whether MyBatis runs the parent's statement for the method, and that is annotated alike. */
  private boolean isGuardedThere(Heir heir, Class<?> parent) {
    return heir.info.method.getDeclaringClass().isAssignableFrom(parent)
        && Stream.of(heir.mapper.getMethods())
            .filter(method -> method.getName().equals(heir.name()) && !method.isDefault())
            .map(method -> MapperInternals.statementOwner(configuration, heir.mapper, method))
            .allMatch(owner -> owner == null || isAnnotatedAlike(heir, owner))
        && isAnnotatedAlike(heir, parent);
  }

  private static boolean isAnnotatedAlike(Heir heir, Class<?> parent) {
    return MapperMethodInfo.annotatedIn(parent).getOrDefault(heir.name(), List.of()).stream()
        .anyMatch(heir.info::agreesWith);
  }

  private void copy(Heir heir, MappedStatement theirs) {
    String id = heir.idIn(heir.mapper);
    MappedStatement selectKey = KeyProperties.selectKey(theirs);
    if (selectKey != null) {
      add(id + SelectKeyGenerator.SELECT_KEY_SUFFIX, selectKey, builder -> builder);
    }
    Cache cache = otherCache(heir, theirs);
    add(id, theirs, builder -> cache == null ? builder : builder.cache(cache));
  }

  /** Inherited selects use the parent's cache if they are in XML, and otherwise the heir's. */
  private @Nullable Cache otherCache(Heir heir, MappedStatement theirs) {
    Cache cache = MapperInternals.cache(configuration, heir.mapper);
    return MapperInternals.isFromAnnotation(theirs) && !Objects.equals(cache, theirs.getCache())
        ? cache
        : null;
  }

  private void add(
      String id, MappedStatement original, UnaryOperator<MappedStatement.Builder> changes) {
    configuration.addMappedStatement(
        DerivedStatement.copy(original, id, original.getSqlSource(), changes));
  }

  private boolean parse(Heir heir, Class<?> parent) {
    for (Method method : parent.getDeclaredMethods()) {
      if (heir.info.overrides(method, heir.mapper)) {
        MapperInternals.parse(configuration, heir.mapper, method);
      }
    }
    return statement(heir, heir.mapper) != null && parsed.add(heir);
  }

  private boolean isUnfinishedTemplate(Heir heir, String method) {
    return MapperInternals.isTemplate(
        configuration.getMappedStatement(heir.mapper.getName() + "." + method, false));
  }

  private boolean isFinished(Heir heir, Method other) {
    return other.getDeclaringClass().getName().startsWith("tk.mybatis.")
        && configuration.hasStatement(heir.mapper.getName() + "." + other.getName(), false)
        && !isUnfinishedTemplate(heir, other.getName());
  }

  private @Nullable MappedStatement statement(Heir heir, Class<?> namespace) {
    return StatementIds.find(configuration, heir.idIn(namespace));
  }

  private void mistake(Heir heir, String problem) {
    mistakes.add(heir.mapper.getSimpleName() + "." + heir.name() + ": " + problem);
  }
}
