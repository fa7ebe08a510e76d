package io.github.mybatisidempotent.internal.table;

import static java.util.Objects.requireNonNullElse;

import io.github.mybatisidempotent.internal.mapper.FlexDeletes;
import io.github.mybatisidempotent.internal.mybatis.BoundValues;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.sql.Fragment;
import io.github.mybatisidempotent.internal.sql.TableWrite;
import io.github.mybatisidempotent.internal.sql.TableWrite.Value;
import io.github.mybatisidempotent.internal.table.Arguments.Saved;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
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
  @Nullable Saved saved(Entity entity, Map<?, ?> arguments, String property, List<String> key) {
    for (Map.Entry<?, ?> argument : arguments.entrySet()) {
      Object saved = argument.getValue();
      Object version = entity.equals(entityOf(saved)) ? find(saved, property) : null;
      if (saved == null || version == null) {
        continue;
      }
      String path = argument.getKey() + "." + property;
      // Flex's UpdateEntity lists what was set. Only a setter also changes the property.
      if (!(find(saved, "updates") instanceof Map<?, ?> updates)) {
        return new Saved(path, looksFresh(saved, property, key));
      }
      if (version.equals(updates.get(property))) {
        return new Saved(path, false);
      }
    }
    return null;
  }

  /** The version of what Flex deletes: an entity, or a row whose keys are columns. */
  @Nullable Saved deleted(@Nullable Object object, GuardedTable table) {
    return (object instanceof Map<?, ?> row
            ? row.keySet().stream().map(String::valueOf).filter(table::hasColumn)
            : Stream.of(table.property())
                .filter(property -> ArgumentValues.has(configuration, object, property)))
        .findFirst()
        .map(name -> new Saved(FlexDeletes.OBJECT + "." + name, false))
        .orElse(null);
  }

  /** As {@link Arguments#hasOther}. */
  boolean hasOther(Object object, String column, List<Value> values) {
    Object own = keyOf(object, column);
    return own != null && values.stream().noneMatch(value -> mayBeSame(own, value));
  }

  /** A database may ignore case, read text as a number, or compute the value. */
  private boolean mayBeSame(Object own, Value value) {
    Fragment fragment = value.value();
    if (isSame(own, value)
        || !(fragment.sql().equals("?") || fragment.form() == Fragment.Form.LITERAL)) {
      return true;
    }
    String one = own.toString().strip();
    String other = String.valueOf(read(fragment)).strip();
    try {
      return one.equalsIgnoreCase(other)
          || new BigDecimal(one).compareTo(new BigDecimal(other)) == 0;
    } catch (NumberFormatException text) {
      return false;
    }
  }

  private @Nullable Object read(Fragment value) {
    return value.placeholders() == 0
        ? value.sql().replace("'", "")
        : BoundValues.read(configuration, bound, value.first());
  }

  /** A fresh object has no key, and the version that its class starts with. */
  private boolean looksFresh(Object saved, String property, List<String> key) {
    Class<?> type = saved.getClass();
    return key.stream().allMatch(column -> keyOf(saved, column) == null)
        && MyBatisInternals.reflector(configuration, type).hasDefaultConstructor()
        && Objects.equals(
            find(saved, property), find(configuration.getObjectFactory().create(type), property));
  }

  /** A key of a primitive type is 0 until it is set. */
  private @Nullable Object keyOf(Object object, String column) {
    Entity entity = entityOf(object);
    String property = entity == null ? null : entity.properties().get(column);
    Object value = find(object, requireNonNullElse(property, ColumnNames.propertyOf(column)));
    return value instanceof Number number && number.longValue() == 0 ? null : value;
  }

  private @Nullable Entity entityOf(@Nullable Object object) {
    return object == null ? null : entities.of(object.getClass());
  }

  private @Nullable Object find(@Nullable Object object, String property) {
    return ArgumentValues.find(configuration, object, property);
  }
}
