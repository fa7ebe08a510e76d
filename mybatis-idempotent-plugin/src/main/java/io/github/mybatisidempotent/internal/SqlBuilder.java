package io.github.mybatisidempotent.internal;

import io.github.mybatisidempotent.internal.dialect.Inserts.Around;
import io.github.mybatisidempotent.internal.sql.Fragment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.ParameterMapping;
import org.apache.ibatis.reflection.property.PropertyTokenizer;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.type.ObjectTypeHandler;
import org.jspecify.annotations.Nullable;

/** Builds SQL from text of our own and fragments of the user's, which keep their type handlers. */
final class SqlBuilder {
  private final Configuration configuration;
  private final @Nullable Object parameter;
  private final StringBuilder sql = new StringBuilder(256);
  private final List<ParameterMapping> mappings = new ArrayList<>();
  private final Map<String, Object> additional = new HashMap<>();

  SqlBuilder(Configuration configuration, @Nullable Object parameter) {
    this.configuration = configuration;
    this.parameter = parameter;
  }

  SqlBuilder text(String text) {
    sql.append(text);
    return this;
  }

  /** Takes only the loop variables that the fragment uses: a long list has one for each row. */
  SqlBuilder copy(Fragment fragment, BoundSql from) {
    Map<String, Object> known = from.getAdditionalParameters();
    for (int i = 0; i < fragment.placeholders(); i++) {
      ParameterMapping mapping = from.getParameterMappings().get(fragment.first() + i);
      mappings.add(mapping);
      String head = new PropertyTokenizer(mapping.getProperty()).getName();
      if (known.containsKey(head)) {
        additional.put(head, known.get(head));
      }
    }
    return text(fragment.sql());
  }

  SqlBuilder copy(Around around, Fragment fragment, BoundSql from) {
    return text(around.before()).copy(fragment, from).text(around.after());
  }

  SqlBuilder value(Object value) {
    String name = "_idempotent" + mappings.size();
    mappings.add(
        new ParameterMapping.Builder(configuration, name, new ObjectTypeHandler()).build());
    additional.put(name, value);
    return text("?");
  }

  BoundSql build() {
    BoundSql bound =
        new BoundSql(configuration, sql.toString(), new ArrayList<>(mappings), parameter);
    bound.getAdditionalParameters().putAll(additional);
    return bound;
  }
}
