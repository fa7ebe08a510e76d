package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.mapper.DeclaredPath;
import io.github.mybatisidempotent.internal.mapper.MapperMethodInfo;
import io.github.mybatisidempotent.internal.mapper.PropertyPath;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.mybatis.Variables;
import java.lang.reflect.Type;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.reflection.Reflector;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/** What a method's signature, or else a statement's parameterType, says of its arguments. */
final class DeclaredArguments implements Arguments {
  private final Configuration configuration;
  private final List<String> paths;
  private final Map<String, Class<?>> named = new HashMap<>();
  private @Nullable Class<?> bare;
  private @Nullable Class<?> element;

  DeclaredArguments(
      MappedStatement statement, @Nullable MapperMethodInfo method, List<String> paths) {
    configuration = statement.getConfiguration();
    this.paths = paths;
    if (method == null) {
      bare = statement.getParameterMap().getType();
      return;
    }
    Type[] types = method.parameterTypes;
    for (int i = 0; i < types.length; i++) {
      Class<?> type = MapperMethodInfo.erase(types[i]);
      named.put(method.parameterName(i, configuration), type);
      named.put("param" + (i + 1), type);
      bare = method.passesArgumentBare() || (method.each == i && !method.loops) ? type : bare;
      element =
          element == null
              ? (method.loops && method.each == i ? type : DeclaredPath.elementType(types[i]))
              : element;
    }
  }

  @Override
  public Configuration configuration() {
    return configuration;
  }

  @Override
  public @Nullable String path(int placeholder) {
    // Few calls give a wrapper a filter.
    return placeholder < paths.size() && !paths.get(placeholder).startsWith(FILTER)
        ? paths.get(placeholder)
        : null;
  }

  @Override
  public @Nullable Class<?> type(String holder) {
    if (holder.isEmpty() || isElement(holder)) {
      return holder.isEmpty() ? bare : element;
    }
    String path = holder.substring(0, holder.length() - 1);
    String outer = Arguments.holderOf(path);
    return typeOf(outer, path.substring(outer.length()));
  }

  @Override
  public boolean has(String holder, String property) {
    return typeOf(holder, property) != null;
  }

  @Override
  public boolean isElement(String holder) {
    return holder.startsWith(Variables.OF_LOOP);
  }

  private @Nullable Class<?> typeOf(String holder, String property) {
    Class<?> owner = type(holder);
    Reflector bean =
        owner == null || PropertyPath.isValue(owner)
            ? null
            : MyBatisInternals.reflector(configuration, owner);
    return bean != null && bean.hasGetter(property)
        ? bean.getGetterType(property)
        : holder.isEmpty() ? named.get(property) : null;
  }
}
