package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.dialect.TableShape.UniqueIndex;
import io.github.mybatisidempotent.internal.mybatis.Variables;
import io.github.mybatisidempotent.internal.sql.TableName;
import io.github.mybatisidempotent.internal.sql.TableWrite;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.ibatis.binding.MapperMethod.ParamMap;
import org.jspecify.annotations.Nullable;

/**
 * Finds whose key picks the row of one UPDATE or DELETE.
 *
 * @param guarded all the guarded tables
 */
record KeyOwners(
    TableWrite write,
    Guard guard,
    Arguments arguments,
    Findings findings,
    List<GuardedTable> guarded) {
  /** What an object calls its key, if not after the column. */
  static final List<String> USUAL_NAMES = List.of("id", "key", "pk");

  /** The object with a version whose own key is at the path, or else null. */
  @Nullable String of(String path, String column, Guard.Key key) {
    String holder = Arguments.holderOf(path);
    // A key may be an object of its own, inside the one with the version.
    while (!arguments.hasVersion(holder, guard.table())) {
      String outer =
          holder.isEmpty() ? "" : Arguments.holderOf(holder.substring(0, holder.length() - 1));
      if (holder.isEmpty() || (outer.isEmpty() && arguments.isElement(holder))) {
        return null;
      }
      holder = outer;
    }
    return isOwnKey(holder, path.substring(holder.length()), column, key) ? holder : null;
  }

  /** Tells the row's own key from a reference to the row that another entity has. */
  private boolean isOwnKey(String holder, String path, String column, Guard.Key key) {
    String name = Variables.head(path);
    boolean nested = !name.equals(path);
    boolean alike =
        ColumnNames.correspond(column, name)
            || (nested && key.primary() && USUAL_NAMES.contains(name));
    // Where SET gives the row a new key, the old one has to come from another property.
    boolean moves =
        write.assigned().stream()
            .filter(value -> value.value().placeholders() > 0 || value.value().isConstant())
            .anyMatch(value -> ColumnNames.bare(value.column()).equals(column));
    Class<?> type = arguments.type(holder);
    Entity entity = findings.entities.of(type);
    if (entity != null) {
      return entity.isOf(write.table(), guard.table())
          ? alike || moves || name.equals(entity.properties().get(column))
          : alike && column.equals("id") && !hasOwnVersion(entity);
    }
    if (type != null && isRowOfAnotherTable(type, holder, key)) {
      return false;
    }
    if (alike || !key.primary()) {
      return alike;
    }
    // A version that is a parameter itself belongs to no other entity.
    return type == null
        || ParamMap.class.isAssignableFrom(type)
        || ((!nested || Map.class.isAssignableFrom(type))
            && (moves || !arguments.has(holder, ColumnNames.propertyOf(column))));
  }

  /** Whether its class is named after another declared table, and it has that table's own key. */
  private boolean isRowOfAnotherTable(Class<?> type, String holder, Guard.Key key) {
    TableName named = tableOf(type);
    if (named == null || named.equals(write.table())) {
      return false;
    }
    return findings.shapes.entrySet().stream()
        .filter(table -> table.getKey().equals(named))
        .flatMap(table -> table.getValue().uniqueIndexes().stream())
        .filter(UniqueIndex::primary)
        .map(index -> index.columns().stream().map(ColumnNames::bare).toList())
        .anyMatch(
            own ->
                !key.columns().containsAll(own)
                    && own.stream()
                        .allMatch(column -> arguments.has(holder, ColumnNames.propertyOf(column))));
  }

  /** Whether the class alone shows that the object stands for a row of the table. */
  boolean isOfTheTable(String holder) {
    Class<?> type = arguments.type(holder);
    Entity entity = findings.entities.of(type);
    return entity != null
        ? entity.isOf(write.table(), guard.table())
        : write.table().equals(tableOf(type));
  }

  /** A subclass with no table of its own here may add to the row's class, or be another table's. */
  boolean mayBeOfTheTable(String holder) {
    Class<?> type = arguments.type(holder);
    return isOfTheTable(holder)
        || (type != null
            && findings.entities.of(type) == null
            && tableOf(type) == null
            && ClassNames.mayBeOf(type, write.table()));
  }

  private @Nullable TableName tableOf(@Nullable Class<?> type) {
    return ClassNames.tableOf(
        type,
        Stream.concat(Stream.of(write.table()), guarded.stream().map(GuardedTable::name)).toList());
  }

  private boolean hasOwnVersion(Entity entity) {
    return entity.versionColumn() != null
        || guarded.stream().anyMatch(table -> table.name().mayBe(entity.table()));
  }
}
