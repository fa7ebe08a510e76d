package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.mapper.FlexDeletes;
import io.github.mybatisidempotent.internal.mybatis.BoundValues;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.sql.Fragment;
import io.github.mybatisidempotent.internal.sql.TableWrite;
import io.github.mybatisidempotent.internal.sql.TableWrite.Value;
import io.github.mybatisidempotent.internal.table.Arguments.Match;
import io.github.mybatisidempotent.internal.table.Arguments.Saved;
import io.github.mybatisidempotent.internal.table.HeldVersion.Kind;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/** Ties one call's objects to its SQL by their values, where no placeholder's path does that. */
record ByValue(Configuration configuration, BoundSql bound, Entities entities) {
  boolean isSame(@Nullable Object own, Value value) {
    Object given = read(value.value());
    return own != null
        && given != null
        && (Objects.deepEquals(own, given) || own.toString().equals(given.toString()));
  }

  /** As {@link Arguments#pathByValue}. */
  @Nullable String pathOf(Value value, Map<?, ?> arguments, TableWrite write, GuardedTable table) {
    for (Map.Entry<?, ?> argument : arguments.entrySet()) {
      Entity entity = entityOf(argument.getValue());
      String property =
          entity == null || !entity.isOf(write.table(), table)
              ? null
              : entity.properties().get(ColumnNames.bare(value.column()));
      if (property != null && isSame(find(argument.getValue(), property), value)) {
        return argument.getKey() + "." + property;
      }
    }
    return null;
  }

  /** Such an entity among the arguments, unless it is known to be a fresh object. */
  @Nullable Saved saved(Entity entity, Map<?, ?> arguments, GuardedTable table, List<String> key) {
    for (Map.Entry<?, ?> argument : arguments.entrySet()) {
      Object saved = argument.getValue();
      if (saved == null || !entity.equals(entityOf(saved))) {
        continue;
      }
      String property = table.propertyOf(configuration, saved);
      String path = argument.getKey() + "." + property;
      Object version = find(saved, property);
      // Flex's UpdateEntity lists what was set. Only a setter also changes the property.
      if (find(saved, "updates") instanceof Map<?, ?> updates) {
        if (version != null && version.equals(updates.get(property))) {
          return new Saved(path, Kind.ONE);
        }
        for (String name : List.of(property, table.column())) {
          if (updates.get(name) instanceof Number) {
            return new Saved(argument.getKey() + ".updates." + name, Kind.MAY_BE_NEXT);
          }
        }
      } else if (version != null) {
        boolean keyless =
            key.stream()
                .map(
                    column ->
                        entity.properties().getOrDefault(column, ColumnNames.propertyOf(column)))
                .allMatch(each -> keyAt(saved, each) == null);
        return new Saved(path, keyless && isAsNew(saved, property) ? Kind.MAY_BE_FRESH : Kind.ONE);
      }
    }
    return null;
  }

  /** The version of what Flex deletes: an entity, or a row whose keys are columns. */
  @Nullable Saved deleted(@Nullable Object object, GuardedTable table) {
    return (object instanceof Map<?, ?> row
            ? row.keySet().stream().map(String::valueOf).filter(table::hasColumn)
            : table.properties().stream()
                .filter(property -> ArgumentValues.has(configuration, object, property)))
        .findFirst()
        .map(name -> new Saved(FlexDeletes.OBJECT + "." + name, Kind.ONE))
        .orElse(null);
  }

  Match match(Object object, String property, List<Value> values) {
    Object own = find(object, property);
    if (own != null
        && !values.isEmpty()
        && values.stream().allMatch(value -> isTakenFor(own, value))) {
      return own instanceof CharSequence && values.stream().anyMatch(value -> !isSame(own, value))
          ? Match.ALIKE
          : Match.SAME;
    }
    return keyAt(object, property) == null ? Match.UNSET : Match.OTHER;
  }

  /** A database may ignore case, and read text or a boolean as a number. */
  private boolean isTakenFor(Object own, Value value) {
    Fragment fragment = value.value();
    if (fragment.placeholders() != 1 && !fragment.isConstant()) {
      return false;
    }
    if (isSame(own, value)) {
      return true;
    }
    String one = plain(own);
    String other = plain(read(fragment));
    try {
      return one.equalsIgnoreCase(other)
          || new BigDecimal(one).compareTo(new BigDecimal(other)) == 0;
    } catch (NumberFormatException text) {
      return false;
    }
  }

  private static String plain(@Nullable Object value) {
    String text = String.valueOf(value).strip();
    return text.equalsIgnoreCase("true") ? "1" : text.equalsIgnoreCase("false") ? "0" : text;
  }

  private @Nullable Object read(Fragment value) {
    return value.placeholders() == 0
        ? value.sql().replace("'", "")
        : BoundValues.read(configuration, bound, value.first());
  }

  /** Whether the property has the value that the class starts with. */
  private boolean isAsNew(Object object, String property) {
    Class<?> type = object.getClass();
    return MyBatisInternals.reflector(configuration, type).hasDefaultConstructor()
        && Objects.equals(
            find(object, property), find(configuration.getObjectFactory().create(type), property));
  }

  /** A key of a primitive type is 0 until it is set. */
  private @Nullable Object keyAt(Object object, String property) {
    Object value = find(object, property);
    return value instanceof Number number && number.longValue() == 0 ? null : value;
  }

  private @Nullable Entity entityOf(@Nullable Object object) {
    return object == null ? null : entities.of(object.getClass());
  }

  private @Nullable Object find(@Nullable Object object, String property) {
    return ArgumentValues.find(configuration, object, property);
  }
}
