package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.mybatis.Variables;
import io.github.mybatisidempotent.internal.sql.TableWrite;
import io.github.mybatisidempotent.internal.sql.TableWrite.Value;
import io.github.mybatisidempotent.internal.table.Arguments.Match;
import io.github.mybatisidempotent.internal.version.ObjectKey;
import java.util.List;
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
  private final Arguments arguments;
  private final String holder;
  private final List<Guard.Key> keys;
  private final List<String> primary;
  private final @Nullable Class<?> type;
  private final KeyPaths names;

  OwnRow(TableWrite write, Guard guard, Arguments arguments, Entities entities, String holder) {
    this.write = write;
    this.arguments = arguments;
    this.holder = holder;
    keys = guard.keys(write, false);
    primary = Guard.Key.primaryOf(keys);
    type = arguments.type(holder);
    names = new KeyPaths(write.table(), guard, primary, arguments, holder, type, entities.of(type));
  }

  /**
   * Null if the SQL shows that the row is the object's, or if the object has no row. Otherwise the
   * key to look for among the rows that are locked for the write.
   */
  @Nullable ObjectKey doubt() {
    if (type == null || ParamMap.class.isAssignableFrom(type)) {
      return null;
    }
    Guard.Key part = null;
    // The paths come first, since an answer that rests on no value is kept for later calls.
    for (Source source : List.<Source>of(this::givesByPath, this::agrees)) {
      for (Guard.Key key : keys) {
        if (picks(key, source)) {
          List<String> open = key.omitted().stream().filter(column -> !isOwn(column)).toList();
          if (key.sure() && open.stream().allMatch(column -> key.primary() && lacks(column))) {
            return null;
          }
          if ((part == null || (key.sure() && !part.sure()))
              && isNamed(key, source)
              && !isPickedByAWholeKey()
              && open.stream()
                  .allMatch(column -> !isPinned(column) || (key.primary() && lacks(column)))) {
            part = key;
          }
        }
      }
    }
    if (part == null) {
      return namesNoOtherRow() ? null : primaryKey(null);
    }
    // The primary key knows best, since the object's other keys may have changed.
    ObjectKey other = part.sure() ? restOf(part) : allOf(part);
    return (part.sure() && primary.containsAll(part.columns())) || hasNoPrimaryKey()
        ? other
        : primaryKey(other);
  }

  private boolean hasNoPrimaryKey() {
    return isUnset(
        primary.stream().filter(column -> !mayBeOmitted(column) || !isNull(column)).toList());
  }

  /** For a column of the primary key, such as the tenant. */
  private boolean mayBeOmitted(String column) {
    return keys.stream().anyMatch(key -> key.primary() && key.omitted().contains(column));
  }

  private boolean isNull(String column) {
    String property = names.of(column);
    return property == null || arguments.isNull(holder + property);
  }

  /** Whether the row has the object's value in the column, or gets it. */
  private boolean isOwn(String column) {
    return givesByPath(column, pinned(column))
        || givesByPath(column, given(column))
        || agrees(column, pinned(column))
        || agrees(column, given(column));
  }

  /** Whether the object leaves that part of its key to the SQL. */
  private boolean lacks(String column) {
    return names.of(column) == null || (isPinned(column) && isNull(column));
  }

  private boolean isPickedByAWholeKey() {
    return keys.stream()
        .filter(Guard.Key::sure)
        .anyMatch(
            key -> key.omitted().isEmpty() && key.columns().stream().allMatch(this::isPinned));
  }

  private ObjectKey restOf(Guard.Key part) {
    List<String> rest =
        part.omitted().stream().filter(column -> !isPinned(column) && !lacks(column)).toList();
    return new ObjectKey(
        rest,
        propertiesOf(rest),
        Stream.concat(part.columns().stream(), part.omitted().stream().filter(this::isPinned))
            .toList(),
        part.omitted(),
        null);
  }

  /** Rows outside its index may share its values, so a count of them would prove nothing. */
  private ObjectKey allOf(Guard.Key part) {
    List<String> columns =
        Stream.concat(part.columns().stream(), part.omitted().stream())
            .filter(column -> names.of(column) != null)
            .toList();
    return new ObjectKey(columns, propertiesOf(columns), List.of(), part.omitted(), null);
  }

  /** The class may lack a part of it, such as the tenant. */
  private ObjectKey primaryKey(@Nullable ObjectKey otherwise) {
    List<String> columns =
        primary.stream()
            .filter(column -> names.of(column) != null || !mayBeOmitted(column))
            .toList();
    List<String> properties = propertiesOf(columns);
    return properties.size() < columns.size()
        ? ObjectKey.UNKNOWN
        : new ObjectKey(
            columns,
            properties,
            List.of(),
            otherwise == null ? List.of() : columns.stream().filter(this::mayBeOmitted).toList(),
            otherwise);
  }

  private List<String> propertiesOf(List<String> columns) {
    return columns.stream().map(names::of).filter(Objects::nonNull).toList();
  }

  /** Whether WHERE takes a key from other properties of the object, or has another value for it. */
  boolean isAnother() {
    return !picksIt(this::givesByPath)
        && !picksIt(this::mayAgree)
        && keys.stream()
            .map(Guard.Key::columns)
            .filter(key -> key.stream().noneMatch(column -> sought(column).isEmpty()))
            .flatMap(List::stream)
            .filter(column -> !mayAgree(column, given(column)))
            .anyMatch(
                column ->
                    match(column, sought(column)) == Match.OTHER
                        || (!givesByPath(column, sought(column))
                            && sought(column).stream().anyMatch(value -> nameOf(value) != null)));
  }

  private interface Source {
    boolean gives(String column, List<Value> values);
  }

  private boolean picksIt(Source source) {
    return keys.stream().anyMatch(key -> picks(key, source));
  }

  /** WHERE names this key of the object, or SET gives the row the object's primary one. */
  private boolean picks(Guard.Key key, Source source) {
    return isNamed(key, source)
        || ((key.primary() || key.columns().equals(primary))
            && key.columns().stream().allMatch(column -> source.gives(column, given(column))));
  }

  private boolean isNamed(Guard.Key key, Source source) {
    return key.columns().stream().allMatch(column -> source.gives(column, pinned(column)));
  }

  private boolean givesByPath(String column, List<Value> values) {
    String own = names.of(column);
    return !values.isEmpty()
        && values.stream()
            .map(this::nameOf)
            .allMatch(
                name ->
                    name != null
                        && ((own == null && !isKeyOfAnother(name, column))
                            || name.equals(own)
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
    return !primary.contains(column) && primary.stream().map(names::of).anyMatch(name::equals);
  }

  /** Whether each of its keys is unset, or is one that SET gives the row. */
  private boolean namesNoOtherRow() {
    if (names.mayHideAKey()) {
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
    return key.stream().anyMatch(this::isNull)
        || key.stream().allMatch(column -> match(column, List.of()) == Match.UNSET);
  }

  private boolean agrees(String column, List<Value> values) {
    return !values.isEmpty() && match(column, values) == Match.SAME;
  }

  private boolean mayAgree(String column, List<Value> values) {
    return agrees(column, values) || (!values.isEmpty() && match(column, values) == Match.ALIKE);
  }

  private Match match(String column, List<Value> values) {
    String property = names.of(column);
    return property == null ? Match.UNSET : arguments.match(holder, property, values);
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

  private boolean isPinned(String column) {
    return !pinned(column).isEmpty();
  }

  /** What SET assigns, unless it works that out. */
  private List<Value> given(String column) {
    return assigned(column).stream().filter(value -> value.value().isConstant()).toList();
  }

  private List<Value> assigned(String column) {
    return ColumnNames.valuesOf(column, write.assigned());
  }
}
