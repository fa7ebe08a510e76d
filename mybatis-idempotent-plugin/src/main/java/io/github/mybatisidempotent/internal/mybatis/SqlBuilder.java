package io.github.mybatisidempotent.internal.mybatis;

import io.github.mybatisidempotent.internal.sql.Around;
import io.github.mybatisidempotent.internal.sql.Fragment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.ParameterMapping;
import org.apache.ibatis.reflection.property.PropertyTokenizer;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.type.JdbcType;
import org.apache.ibatis.type.ObjectTypeHandler;
import org.apache.ibatis.type.TypeHandler;
import org.jspecify.annotations.Nullable;

/** Builds SQL from text of our own and fragments of the user's, which keep their type handlers. */
public final class SqlBuilder {
  private final Configuration configuration;
  final @Nullable Object parameter;
  private final String prefix;
  private final StringBuilder sql = new StringBuilder(256);
  private final List<ParameterMapping> mappings = new ArrayList<>();
  private final Map<String, @Nullable Object> additional = new HashMap<>();

  public SqlBuilder(Configuration configuration, @Nullable Object parameter) {
    this(configuration, parameter, "_idempotent");
  }

  /** The prefix keeps the names of these values apart from those of a builder that copies them. */
  SqlBuilder(Configuration configuration, @Nullable Object parameter, String prefix) {
    this.prefix = prefix;
    this.configuration = configuration;
    this.parameter = parameter;
  }

  public SqlBuilder text(String text) {
    sql.append(text);
    return this;
  }

  /** Takes only the loop variables that the fragment uses: a long list has one for each row. */
  public SqlBuilder copy(Fragment fragment, BoundSql from) {
    Map<String, Object> known = MyBatisInternals.additionalParameters(from);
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

  public SqlBuilder copy(Around around, Fragment fragment, BoundSql from) {
    return text(around.before()).copy(fragment, from).text(around.after());
  }

  public SqlBuilder value(Object value) {
    return bind(value, new ObjectTypeHandler(), Object.class, null).text("?");
  }

  /** Gives a value to the next placeholder of the text. */
  public SqlBuilder bind(
      @Nullable Object value, TypeHandler<?> handler, Class<?> type, @Nullable JdbcType jdbcType) {
    String name = prefix + mappings.size();
    mappings.add(
        new ParameterMapping.Builder(configuration, name, handler)
            .javaType(type)
            .jdbcType(jdbcType)
            .build());
    additional.put(name, value);
    return this;
  }

  public BoundSql build() {
    BoundSql bound =
        new BoundSql(configuration, sql.toString(), new ArrayList<>(mappings), parameter);
    MyBatisInternals.additionalParameters(bound).putAll(additional);
    return bound;
  }
}
