package io.github.mybatisidempotent.internal.mybatis;

import java.util.List;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.ParameterMapping;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/**
 * SQL with one value beside the arguments. That value is not in the map of additional parameters,
 * which is slow to ask; so this is not for a plugin, which may copy the map.
 */
public final class OneMoreValue extends BoundSql {
  private final String name;
  private final @Nullable BoundSql variables;
  private @Nullable Object value;
  private boolean hasOthers;

  /** {@code variables} is the rendering of dynamic SQL, whose loop variables it shares. */
  public OneMoreValue(
      Configuration configuration,
      String sql,
      List<ParameterMapping> mappings,
      @Nullable Object arguments,
      @Nullable BoundSql variables,
      String name) {
    super(configuration, sql, mappings, arguments);
    this.variables = variables;
    this.name = name;
  }

  @Override
  public boolean hasAdditionalParameter(String property) {
    return name.equals(property)
        || isOwn(property)
        || (variables != null && variables.hasAdditionalParameter(property));
  }

  @Override
  public @Nullable Object getAdditionalParameter(String property) {
    if (name.equals(property)) {
      return value;
    }
    return variables == null || isOwn(property)
        ? super.getAdditionalParameter(property)
        : variables.getAdditionalParameter(property);
  }

  private boolean isOwn(String property) {
    return hasOthers && super.hasAdditionalParameter(property);
  }

  @Override
  public void setAdditionalParameter(String property, Object given) {
    if (name.equals(property)) {
      value = given;
    } else {
      hasOthers = true;
      super.setAdditionalParameter(property, given);
    }
  }
}
