package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.mapper.MapperMethodInfo;
import io.github.mybatisidempotent.internal.sql.TableName;
import java.lang.reflect.Array;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.ibatis.binding.MapperMethod.ParamMap;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/**
 * Asks a provider for its SQL with empty arguments, which is enough for most to name their table.
 */
final class BlankCall {
  private BlankCall() {}

  /** Null if the provider needs real arguments. */
  static @Nullable String sql(MappedStatement statement, MapperMethodInfo method) {
    Configuration configuration = statement.getConfiguration();
    Object[] arguments =
        Stream.of(method.parameterTypes)
            .map(type -> blank(MapperMethodInfo.erase(type), configuration))
            .toArray();
    Map<String, @Nullable Object> named = new ParamMap<>();
    for (int i = 0; i < arguments.length; i++) {
      named.put(method.parameterName(i, configuration), arguments[i]);
      named.put("param" + (i + 1), arguments[i]);
    }
    Object parameter = method.passesArgumentBare() ? arguments[0] : named;
    try {
      return statement.getBoundSql(parameter).getSql();
    } catch (RuntimeException needsRealArguments) {
      return null;
    }
  }

  /** Whether a null or a zero of the arguments may have gone into the name. */
  static boolean mayHaveMade(TableName table) {
    return table.toString().matches("(?is).*(null|\\d).*");
  }

  private static @Nullable Object blank(Class<?> type, Configuration configuration) {
    if (type == String.class) {
      return TableName.UNKNOWN;
    }
    try {
      return type.isPrimitive()
          ? Array.get(Array.newInstance(type, 1), 0)
          : configuration.getObjectFactory().create(type);
    } catch (RuntimeException hasNoEmptyForm) {
      return null;
    }
  }
}
