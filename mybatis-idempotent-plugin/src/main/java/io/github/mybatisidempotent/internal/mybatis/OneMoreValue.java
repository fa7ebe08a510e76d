package io.github.mybatisidempotent.internal.mybatis;

import java.util.List;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.ParameterMapping;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/**
 * Static SQL with one value beside the arguments. That value is not in the map of additional
 * parameters, which is slow to ask; so this is not for a plugin, which may copy the map.
 */
public final class OneMoreValue extends BoundSql {
  private final String name;
  private @Nullable Object value;
  private boolean hasOthers;

  public OneMoreValue(
      Configuration configuration,
      String sql,
      List<ParameterMapping> mappings,
      @Nullable Object arguments,
      String name) {
    super(configuration, sql, mappings, arguments);
    this.name = name;
  }

  @Override
  public boolean hasAdditionalParameter(String property) {
    return name.equals(property) || (hasOthers && super.hasAdditionalParameter(property));
  }

  @Override
  public @Nullable Object getAdditionalParameter(String property) {
    return name.equals(property) ? value : super.getAdditionalParameter(property);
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
