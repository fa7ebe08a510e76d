package io.github.mybatisidempotent.internal.mybatis;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.ParameterMapping;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.type.JdbcType;
import org.apache.ibatis.type.TypeHandler;
import org.jspecify.annotations.Nullable;

/** Builds SQL from text, and values that each have a type handler. */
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
