package io.github.mybatisidempotent.internal.table;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.mapper.FlexDeletes;
import io.github.mybatisidempotent.internal.mapper.PropertyPath;
import io.github.mybatisidempotent.internal.mybatis.BoundValues;
import io.github.mybatisidempotent.internal.mybatis.FlexSql;
import io.github.mybatisidempotent.internal.mybatis.Variables;
import io.github.mybatisidempotent.internal.sql.Fragment;
import io.github.mybatisidempotent.internal.sql.TableWrite;
import io.github.mybatisidempotent.internal.table.Likeness.Seen;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.ibatis.binding.MapperMethod.ParamMap;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/** The arguments of one call. It notes what is asked of them, so that an answer can be kept. */
final class CallArguments implements Arguments {
  final Configuration configuration;
  final BoundSql bound;
  private final MappedStatement statement;
  private final @Nullable PassedVersions passed;
  private final Entities entities;
  private final Variables variables;
  private final Map<List<String>, List<Object>> elements = new HashMap<>();
  private final Map<String, List<Object>> owners = new HashMap<>();
  private final IdentityHashMap<List<Object>, Iterator<Object>> unmatched = new IdentityHashMap<>();
  private final Set<Seen> seen = new LinkedHashSet<>();
  private final Map<String, String> equal = new LinkedHashMap<>();
  private final Map<String, String> fixed = new LinkedHashMap<>();
  private final Map<Integer, String> asked = new LinkedHashMap<>();
  private boolean restsOnValues;

  CallArguments(MappedStatement statement, BoundSql bound, Findings findings) {
    this(statement, bound, findings, null);
  }

  CallArguments(
      MappedStatement statement,
      BoundSql bound,
      Findings findings,
      @Nullable PassedVersions passed) {
    this.statement = statement;
    this.passed = passed;
    configuration = statement.getConfiguration();
    this.bound = bound;
    entities = findings.entities;
    variables = findings.variables(statement);
  }

  /** Null if the answers so far rest on more than it can compare. */
  @Nullable Likeness likeness() {
    return restsOnValues ? null : new Likeness(configuration, seen, equal, fixed, asked);
  }

  @Override
  public Configuration configuration() {
    return configuration;
  }

  @Override
  public @Nullable String path(int placeholder) {
    String path = bound.getParameterMappings().get(placeholder).getProperty();
    asked.put(placeholder, path);
    return variables.resolve(path);
  }

  @Override
  public @Nullable String pathOfText(TableWrite.Value value) {
    for (Variables.Given given : variables.givenTo(ColumnNames.bare(value.column()))) {
      if (given.asText() && byValue().isSame(valueAt(given.path()), value)) {
        return given.path();
      }
    }
    return null;
  }

  @Override
  public List<Variables.Given> leftOut(TableWrite write, String column) {
    String label = ColumnNames.bare(write.label());
    return variables.givenTo(ColumnNames.bare(column)).stream()
        .filter(
            given ->
                label.isEmpty() || given.table().isEmpty() || given.table().equalsIgnoreCase(label))
        .filter(
            given ->
                bound.getParameterMappings().stream()
                    .noneMatch(
                        mapping -> variables.resolve(mapping.getProperty()).equals(given.path())))
        .toList();
  }

  @Override
  public boolean isNull(String path) {
    at(path + ".", null);
    return valueAt(path) == null;
  }

  @Override
  public boolean areLooseValues(List<String> key) {
    restsOnValues = true;
    return areOfALibrarysStatement()
        || key.stream().noneMatch(this::hasRowWith)
        || FlexSql.isCalledByAChain();
  }

  private boolean hasRowWith(String column) {
    return arguments()
        .flatMap(one -> Stream.concat(Stream.of(one), ArgumentValues.elementsOf(one, false)))
        .anyMatch(
            one ->
                one instanceof Map<?, ?> row
                    && row.keySet().stream()
                        .map(String::valueOf)
                        .anyMatch(column::equalsIgnoreCase));
  }

  private @Nullable Object valueAt(String path) {
    return ArgumentValues.find(configuration, bound.getParameterObject(), path);
  }

  @Nullable Entity entityOf(Object object) {
    return entities.of(object.getClass());
  }

  @Override
  public @Nullable Class<?> type(String holder) {
    Object object = at(holder, null);
    return object == null ? null : object.getClass();
  }

  @Override
  public boolean has(String holder, String property) {
    return ArgumentValues.has(configuration, at(holder, property), property);
  }

  @Override
  public boolean isElement(String holder) {
    return !holder.isEmpty() && BoundValues.isOfLoopElement(configuration, bound, holder);
  }

  /** Flex binds by position, and a wrapper copies the values that it is given. */
  @Override
  public @Nullable String pathByValue(
      TableWrite write, GuardedTable table, TableWrite.Value value) {
    if (entities.all().isEmpty() || !(bound.getParameterObject() instanceof Map<?, ?> named)) {
      return null;
    }
    return byValue().pathOf(value, named, write, table);
  }

  @Override
  public boolean areOfALibrarysStatement() {
    return entities.behind(statement) != null;
  }

  @Override
  public @Nullable Saved saved(TableWrite write, GuardedTable table, List<String> key) {
    if (!(bound.getParameterObject() instanceof Map<?, ?> named)) {
      return null;
    }
    restsOnValues |= FlexDeletes.mayTakeAnObject(statement);
    if (named.containsKey(FlexDeletes.OBJECT)) {
      return byValue().deleted(named.get(FlexDeletes.OBJECT), table);
    }
    Entity entity = entities.behind(statement);
    // MyBatis-Plus's logical deletes are UPDATEs too, with an object of its own.
    return entity == null
            || statement.getId().startsWith(".delete", statement.getId().lastIndexOf('.'))
            || entity.versionColumn() == null
            || write.verb() != TableWrite.Verb.UPDATE
            || !entity.isOf(write.table(), table)
        ? null
        : byValue().saved(entity, named, table, key);
  }

  @Override
  public Match match(String holder, String property, List<TableWrite.Value> values) {
    Object object = at(holder, null);
    if (object == null || isElement(holder)) {
      return Match.UNKNOWN;
    }
    Match match = new ByValue(configuration, bound, entities).match(object, property, values);
    boolean same = match == Match.SAME && values.size() == 1;
    String other = same ? argumentOf(values.get(0)) : null;
    Object own =
        same && values.get(0).value().placeholders() == 0 ? valueAt(holder + property) : null;
    if (own != null && PropertyPath.isValue(own.getClass())) {
      fixed.put(holder + property, own.toString());
    } else if (other != null) {
      restsOnValues |= !other.equals(equal.computeIfAbsent(holder + property, unused -> other));
    } else {
      restsOnValues |= !isNull(holder + property);
    }
    return match;
  }

  /** The path that a value binds, if that leads into the arguments and to no variable. */
  private @Nullable String argumentOf(TableWrite.Value value) {
    int placeholder = value.value().first();
    String path = value.value().placeholders() == 1 ? path(placeholder) : null;
    return path != null
            && path.equals(asked.get(placeholder))
            && !bound.hasAdditionalParameter(path)
        ? path
        : null;
  }

  @Override
  public boolean wasPassedAt(String path, TableWrite.Value value) {
    PropertyPath own = PropertyPath.of(path, configuration);
    PropertyPath.Slot slot = own.locate(bound.getParameterObject());
    Object version =
        slot == null ? null : passed == null ? slot.get() : passed.in(slot, own.lastName());
    return byValue().isSame(version, value);
  }

  /** An answer that comes from here holds for this call alone. */
  private ByValue byValue() {
    restsOnValues = true;
    return new ByValue(configuration, bound, entities);
  }

  /**
   * The object that a holder's path leads to. Null for an element that MyBatis 3.6 has not kept.
   */
  @Nullable Object object(String holder) {
    String path = holder.isEmpty() ? "" : holder.substring(0, holder.length() - 1);
    return !path.isEmpty() && bound.hasAdditionalParameter(path)
        ? bound.getAdditionalParameter(path)
        : path.startsWith(Variables.OF_LOOP) ? null : valueAt(path);
  }

  /** The objects with this property that are arguments themselves. */
  List<Object> owners(String property) {
    return owners.computeIfAbsent(
        property,
        unused ->
            arguments()
                .filter(
                    argument ->
                        !(argument instanceof ParamMap)
                            && ArgumentValues.has(configuration, argument, property))
                .toList());
  }

  /**
   * The elements of the loop that a holder's path starts in, if they have the property. Where the
   * SQL does not show that loop, they are those of the first such collection among the arguments.
   */
  List<Object> elements(String holder, String property) {
    restsOnValues = true;
    Set<String> loops = variables.collectionsOf(Variables.head(holder));
    String inside = loops.isEmpty() ? "" : pathIn(holder);
    return elements.computeIfAbsent(
        List.of(loops.toString(), inside, property),
        unused -> {
          List<Object> shown =
              loops.stream().map(this::collection).filter(Objects::nonNull).toList();
          return (shown.isEmpty() ? arguments() : shown.stream())
              .map(
                  many ->
                      ArgumentValues.elementsOf(many, !shown.isEmpty())
                          .map(element -> ArgumentValues.find(configuration, element, inside))
                          .toList())
              .filter(many -> ArgumentValues.has(configuration, firstOf(many), property))
              .findFirst()
              .orElse(List.of());
        });
  }

  /**
   * For a loop that leaves elements out: the next of its {@link #elements} that has the values
   * which a row binds from the holder.
   */
  @Nullable Object nextElement(String holder, List<Object> among, Fragment row) {
    Iterator<Object> rest = unmatched.computeIfAbsent(among, List::iterator);
    while (rest.hasNext()) {
      Object element = rest.next();
      if (element != null
          && IntStream.range(row.first(), row.first() + row.placeholders())
              .allMatch(placeholder -> mayGive(element, holder, placeholder))) {
        return element;
      }
    }
    return null;
  }

  private boolean mayGive(Object element, String holder, int placeholder) {
    String path = requireNonNull(path(placeholder));
    return !Arguments.holderOf(path).equals(holder)
        || Objects.deepEquals(
            ArgumentValues.find(configuration, element, path.substring(holder.length())),
            BoundValues.read(configuration, bound, placeholder));
  }

  private static @Nullable Object firstOf(List<Object> elements) {
    return elements.stream().filter(Objects::nonNull).findFirst().orElse(null);
  }

  /** What a loop runs through. For a loop inside another, that is the inner elements of all. */
  private @Nullable Object collection(String expression) {
    String head = Variables.head(expression);
    Object parameter = bound.getParameterObject();
    Object own = ArgumentValues.find(configuration, parameter, variables.resolve(expression));
    if (own != null || variables.collectionsOf(head).isEmpty()) {
      return own;
    }
    return variables.collectionsOf(head).stream()
        .flatMap(
            outer ->
                ArgumentValues.elementsOf(
                    ArgumentValues.find(configuration, parameter, variables.resolve(outer)), true))
        .flatMap(
            outer ->
                ArgumentValues.elementsOf(
                    ArgumentValues.find(configuration, outer, pathIn(expression + ".")), true))
        .toList();
  }

  /** A holder's path without its first step and its last dot. */
  private static String pathIn(String holder) {
    int from = holder.indexOf('.') + 1;
    return holder.substring(from, Math.max(from, holder.length() - 1));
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
      return object != null || property == null ? object : firstOf(elements(holder, property));
    }
    boolean map = object instanceof Map && property != null;
    seen.add(
        new Seen(
            path,
            object == null ? null : object.getClass(),
            map ? property : null,
            map && ArgumentValues.has(configuration, object, requireNonNull(property))));
    return object;
  }
}
