package io.github.mybatisidempotent.internal.mybatis;

import io.github.mybatisidempotent.internal.jdbc.BoundStatement;
import java.sql.PreparedStatement;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.ParameterMapping;
import org.apache.ibatis.scripting.defaults.DefaultParameterHandler;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/** SQL as MyBatis rendered it, before any plugin has changed it or its values. */
public final class RenderedStatement implements BoundStatement {
  private final MappedStatement statement;
  private final BoundSql bound;
  private final String sql;
  private final List<ParameterMapping> mappings;
  private @Nullable Object @Nullable [] kept;

  public RenderedStatement(MappedStatement statement, BoundSql bound) {
    this(statement, bound.getSql(), bound.getParameterMappings(), bound);
  }

  /** Takes only the arguments and loop variables from {@code bound}. */
  public RenderedStatement(
      MappedStatement statement, String sql, List<ParameterMapping> mappings, BoundSql bound) {
    this.statement = statement;
    this.sql = sql;
    this.mappings = mappings;
    this.bound = bound;
  }

  /** It reads the arguments as they are now, whatever values have been kept. */
  public BoundSql toBoundSql() {
    return sql.equals(bound.getSql())
        ? bound
        : BoundValues.rebind(statement.getConfiguration(), bound, sql, mappings);
  }

  /** From now on it has the values that the arguments have at this moment. */
  public RenderedStatement keepValues() {
    if (kept == null) {
      kept = IntStream.range(0, mappings.size()).mapToObj(this::valueIfThere).toArray();
    }
    return this;
  }

  /**
   * Puts back the kept text and bytes that a plugin has changed in place, as by encrypting them.
   */
  public void restoreArguments() {
    Configuration configuration = statement.getConfiguration();
    for (int i = 0; kept != null && i < kept.length; i++) {
      if ((kept[i] instanceof String || kept[i] instanceof byte[])
          && !Objects.deepEquals(
              kept[i], BoundValues.read(configuration, bound, mappings.get(i)))) {
        String property = mappings.get(i).getProperty();
        Object holder =
            bound.hasAdditionalParameter(property)
                ? MyBatisInternals.additionalParameters(bound)
                : bound.getParameterObject();
        configuration.newMetaObject(holder).setValue(property, kept[i]);
      }
    }
  }

  /** A plugin may yet add an argument. What stands in for it equals nothing. */
  private @Nullable Object valueIfThere(int placeholder) {
    try {
      return value(placeholder);
    } catch (PersistenceException missing) {
      return new Object();
    }
  }

  @Override
  public String sql() {
    return sql;
  }

  @Override
  public @Nullable Object value(int placeholder) {
    return kept != null
        ? kept[placeholder]
        : BoundValues.read(statement.getConfiguration(), bound, mappings.get(placeholder));
  }

  @Override
  public void bind(PreparedStatement target, int[] sources) {
    SqlBuilder values = new SqlBuilder(statement.getConfiguration(), bound.getParameterObject());
    for (int source : sources) {
      ParameterMapping own = mappings.get(source);
      values.bind(value(source), own.getTypeHandler(), own.getJavaType(), own.getJdbcType());
    }
    new DefaultParameterHandler(statement, bound.getParameterObject(), values.build())
        .setParameters(target);
  }
}
