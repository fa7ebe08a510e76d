package io.github.mybatisidempotent.internal;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.IntFunction;
import org.apache.ibatis.binding.MapperMethod.ParamMap;
import org.apache.ibatis.executor.keygen.NoKeyGenerator;
import org.apache.ibatis.executor.keygen.SelectKeyGenerator;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.reflection.MetaObject;
import org.jspecify.annotations.Nullable;

/** Sees that the caller's objects get the keys of their own rows, and no other. */
final class InsertKeys {
  private final MappedStatement statement;
  private final @Nullable Object parameter;
  private final String @Nullable [] properties;

  /** What a selectKey may overwrite before the outcome is known. */
  private final SavedProperties selected = new SavedProperties();

  /** What rows that go one by one may overwrite before a later one fails. */
  private SavedProperties ofElements = new SavedProperties();

  InsertKeys(MappedStatement statement, @Nullable Object parameter) {
    this.statement = statement;
    this.parameter = parameter;
    this.properties = DedupRule.keyProperties(statement);
    if (areSelected()) {
      save(parameter, selected);
    }
  }

  boolean areWanted() {
    return properties != null
        && properties.length > 0
        && !(statement.getKeyGenerator() instanceof NoKeyGenerator);
  }

  boolean areSelected() {
    return statement.getKeyGenerator() instanceof SelectKeyGenerator;
  }

  /** Whether the selectKey asks MySQL for the key of the row just written. */
  boolean areLastInsertId() {
    return statement
        .getConfiguration()
        .getMappedStatement(statement.getId() + SelectKeyGenerator.SELECT_KEY_SUFFIX, false)
        .getBoundSql(parameter)
        .getSql()
        .toUpperCase(Locale.ROOT)
        .contains("LAST_INSERT_ID");
  }

  /** Call if no row was written. */
  void restore() {
    selected.restore();
    restoreElements();
  }

  void restoreElements() {
    ofElements.restore();
    ofElements = new SavedProperties();
  }

  /**
   * Gives, for each row, the arguments with every collection cut to start at that row's element.
   * Like MyBatis, it takes the nth row to come from the nth element.
   */
  IntFunction<@Nullable Object> holders() {
    if (!areWanted() || !(parameter instanceof ParamMap<?> arguments)) {
      return row -> parameter;
    }
    Map<String, List<?>> lists = new HashMap<>();
    arguments.forEach(
        (name, argument) -> {
          if (argument instanceof Collection<?> elements) {
            lists.put(name, new ArrayList<>(elements));
          } else if (argument instanceof Object[] elements) {
            lists.put(name, Arrays.asList(elements));
          }
        });
    lists.values().forEach(elements -> elements.forEach(element -> save(element, ofElements)));
    return row -> {
      ParamMap<Object> holder = new ParamMap<>();
      holder.putAll(arguments);
      lists.forEach(
          (name, all) -> holder.put(name, all.subList(Math.min(row, all.size()), all.size())));
      return holder;
    };
  }

  /** A keyProperty may start with the name of the parameter that holds the elements. */
  private void save(@Nullable Object object, SavedProperties saved) {
    if (object == null || properties == null || PropertyPath.isValue(object.getClass())) {
      return;
    }
    MetaObject holder = statement.getConfiguration().newMetaObject(object);
    for (String path : properties) {
      for (String property : List.of(path, path.substring(path.indexOf('.') + 1))) {
        if (!(object instanceof Collection)) {
          saved.save(holder, property);
        }
      }
    }
  }
}
