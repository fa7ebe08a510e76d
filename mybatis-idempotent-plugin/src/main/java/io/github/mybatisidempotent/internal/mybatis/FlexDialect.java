package io.github.mybatisidempotent.internal.mybatis;

import io.github.mybatisidempotent.InvalidGuardException;
import java.lang.reflect.Method;
import java.util.Map;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.SqlSource;

/**
 * Flex knows which database it writes SQL for only while a mapper method runs. A batch renders its
 * calls again at the flush, so the first answer is kept with the arguments.
 */
final class FlexDialect {
  private static final String KEPT = "_idempotentDialect";

  private final Method get;
  private final Method set;

  FlexDialect(ClassLoader flex) {
    try {
      Class<?> factory = Class.forName("com.mybatisflex.core.dialect.DialectFactory", true, flex);
      get = factory.getMethod("getHintDbType");
      set = factory.getMethod("setHintDbType", get.getReturnType());
    } catch (ReflectiveOperationException e) {
      throw unsupported(e);
    }
  }

  BoundSql render(SqlSource provider, Map<String, Object> arguments) {
    try {
      Object current = get.invoke(null);
      if (!arguments.containsKey(KEPT)) {
        if (current != null) {
          arguments.put(KEPT, current);
        }
        return provider.getBoundSql(arguments);
      }
      set.invoke(null, arguments.get(KEPT));
      try {
        return provider.getBoundSql(arguments);
      } finally {
        set.invoke(null, current);
      }
    } catch (ReflectiveOperationException e) {
      throw unsupported(e);
    }
  }

  private static InvalidGuardException unsupported(Exception cause) {
    return new InvalidGuardException(
        "This release of MyBatis-Flex does not tell its dialect. Use MyBatis-Flex 1.11.", cause);
  }
}
