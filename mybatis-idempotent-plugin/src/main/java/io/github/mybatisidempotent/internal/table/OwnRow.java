package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.mybatis.Variables;
import io.github.mybatisidempotent.internal.sql.TableWrite;
import io.github.mybatisidempotent.internal.sql.TableWrite.Value;
import io.github.mybatisidempotent.internal.table.Arguments.Match;
import io.github.mybatisidempotent.internal.version.ObjectKey;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.ibatis.binding.MapperMethod.ParamMap;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether a write picks the row of the object whose version it checks. If it picks another, a
 * raise would put the object ahead of its own row, where it would match a rival's next write.
 */
final class OwnRow {
  private final TableWrite write;
  private final Guard guard;
  private final Arguments arguments;
  private final String holder;
  private final List<Guard.Key> keys;
  private final List<String> primary;
  private final @Nullable Class<?> type;
  private final @Nullable Entity entity;

  OwnRow(TableWrite write, Guard guard, Arguments arguments, Entities entities, String holder) {
    this.write = write;
    this.guard = guard;
    this.arguments = arguments;
    this.holder = holder;
    keys = guard.keys(write, false);
    primary = Guard.Key.primaryOf(keys);
    type = arguments.type(holder);
    entity = entities.of(type);
  }

  /**
   * Null if the SQL shows that the row is the object's, or if the object has no row. Otherwise the
   * key to look for among the rows that are locked for the write.
   */
  @Nullable ObjectKey doubt() {
    // The paths come first, since an answer that rests on no value is kept for later calls.
    if (type == null
        || ParamMap.class.isAssignableFrom(type)
        || picksIt(this::givesByPath)
        || picksIt(this::agrees)
        || namesNoOtherRow()) {
      return null;
    }
    List<String> properties =
        primary.stream().map(this::propertyOf).filter(Objects::nonNull).toList();
    // A write by a unique key locks nothing first.
    return properties.size() < primary.size()
            || keys.stream()
                .anyMatch(key -> key.columns().stream().noneMatch(one -> pinned(one).isEmpty()))
        ? ObjectKey.UNKNOWN
        : new ObjectKey(primary, properties);
  }

  /** Whether WHERE takes a key from other properties of the object, or has another value for it. */
  boolean isAnother() {
    return !picksIt(this::givesByPath)
        && !picksIt(this::agrees)
        && keys.stream()
            .map(Guard.Key::columns)
            .filter(key -> key.stream().noneMatch(column -> sought(column).isEmpty()))
            .flatMap(List::stream)
            .filter(column -> !agrees(column, given(column)))
            .anyMatch(
                column ->
                    match(column, sought(column)) == Match.OTHER
                        || (!givesByPath(column, sought(column))
                            && sought(column).stream().anyMatch(value -> nameOf(value) != null)));
  }

  private interface Source {
    boolean gives(String column, List<Value> values);
  }

  /** WHERE names a key of the object, or SET gives the row the object's primary one. */
  private boolean picksIt(Source source) {
    return keys.stream()
        .anyMatch(
            key ->
                key.columns().stream().allMatch(column -> source.gives(column, pinned(column)))
                    || ((key.primary() || key.columns().equals(primary))
                        && key.columns().stream()
                            .allMatch(column -> source.gives(column, given(column)))));
  }

  private boolean givesByPath(String column, List<Value> values) {
    String own = propertyOf(column);
    return !values.isEmpty()
        && values.stream()
            .map(this::nameOf)
            .allMatch(
                name ->
                    name != null
                        && ((own == null && !isKeyOfAnother(name, column))
                            || Variables.head(name).equals(own)
                            || ColumnNames.correspond(column, name)
                            // Where SET changes a column, WHERE has the old value.
                            || (own != null
                                && assigned(column).stream()
                                    .map(this::nameOf)
                                    .anyMatch(own::equals))));
  }

  /** As in {@code parent_id = #{id}}, which picks the rows that refer to the object. */
  private boolean isKeyOfAnother(String name, String column) {
    return !primary.contains(column)
        && primary.stream().map(this::propertyOf).anyMatch(name::equals);
  }

  /** Whether each of its keys is unset, or is one that SET gives the row. */
  private boolean namesNoOtherRow() {
    if (entity == null
        && primary.stream().anyMatch(column -> propertyOf(column) == null)
        && mayHaveAKey()) {
      return false;
    }
    return keys.stream()
        .allMatch(
            key ->
                isUnset(key.columns())
                    || key.columns().stream().allMatch(column -> agrees(column, given(column))));
  }

  /** A key with several columns may have a 0 for a value, and may be read in part. */
  private boolean isUnset(List<String> key) {
    if (key.stream()
        .anyMatch(
            column -> !sought(column).isEmpty() && match(column, sought(column)) == Match.OTHER)) {
      return false;
    }
    return key.stream()
            .map(this::propertyOf)
            .anyMatch(name -> name == null || arguments.isNull(holder + name))
        || key.stream().allMatch(column -> match(column, List.of()) == Match.UNSET);
  }

  /** A result map may give the key any name, but will not give it another column's. */
  private boolean mayHaveAKey() {
    TableShape shape = guard.shape();
    List<TableShape.Column> columns = shape == null ? List.of() : shape.columns();
    return properties()
        .filter(name -> name.toLowerCase(Locale.ROOT).endsWith("id"))
        .anyMatch(
            name ->
                columns.stream()
                    .map(column -> ColumnNames.bare(column.name()))
                    .noneMatch(
                        column ->
                            !primary.contains(column) && ColumnNames.correspond(column, name)));
  }

  private boolean agrees(String column, List<Value> values) {
    return !values.isEmpty() && match(column, values) == Match.SAME;
  }

  private Match match(String column, List<Value> values) {
    String property = propertyOf(column);
    return property == null ? Match.UNSET : arguments.match(holder, property, values);
  }

  private @Nullable String propertyOf(String column) {
    if (entity != null && entity.properties().containsKey(column)) {
      return entity.properties().get(column);
    }
    return Stream.concat(
            Stream.of(ColumnNames.propertyOf(column), column),
            primary.equals(List.of(column)) ? otherNamesOfAKey() : Stream.empty())
        .filter(name -> arguments.has(holder, name))
        .findFirst()
        .orElse(null);
  }

  /** Such as id, or orderId for the table orders. */
  private Stream<String> otherNamesOfAKey() {
    return Stream.concat(
        KeyOwners.USUAL_NAMES.stream(),
        properties()
            .filter(name -> name.endsWith("Id"))
            .filter(name -> ClassNames.names(name.substring(0, name.length() - 2), write.table())));
  }

  private Stream<String> properties() {
    return type == null || Map.class.isAssignableFrom(type)
        ? Stream.empty()
        : Stream.of(
            MyBatisInternals.reflector(arguments.configuration(), type).getGetablePropertyNames());
  }

  /** The path inside the holder that gives the value, or null. */
  private @Nullable String nameOf(Value value) {
    String path = value.value().placeholders() == 1 ? arguments.path(value.value().first()) : null;
    return path != null && path.startsWith(holder) && !arguments.isElement(Arguments.holderOf(path))
        ? path.substring(holder.length())
        : null;
  }

  private List<Value> sought(String column) {
    return ColumnNames.valuesOf(column, write.compared());
  }

  private List<Value> pinned(String column) {
    return ColumnNames.valuesOf(column, write.pinned());
  }

  /** What SET assigns, unless it works that out. */
  private List<Value> given(String column) {
    return assigned(column).stream().filter(value -> value.value().isConstant()).toList();
  }

  private List<Value> assigned(String column) {
    return ColumnNames.valuesOf(column, write.assigned());
  }
}
