package io.github.mybatisidempotent.internal.mapper;

import io.github.mybatisidempotent.InvalidGuardException;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlCommandType;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/**
 * MyBatis-Plus gives an entity its id as it binds an INSERT, and names no {@code keyProperty} for
 * that.
 */
public final class AssignedIds {
  private static final String CONFIGURATION = "com.baomidou.mybatisplus.core.MybatisConfiguration";
  private static final String TABLES = "com.baomidou.mybatisplus.core.metadata.TableInfoHelper";

  private final @Nullable Method tableOf;

  public AssignedIds(Configuration configuration) {
    Method found = null;
    try {
      for (Class<?> type = configuration.getClass(); type != null; type = type.getSuperclass()) {
        if (type.getName().equals(CONFIGURATION)) {
          found =
              Class.forName(TABLES, true, type.getClassLoader())
                  .getMethod("getTableInfo", Class.class);
        }
      }
    } catch (ReflectiveOperationException e) {
      throw unreadable(e);
    }
    tableOf = found;
  }

  public boolean arePossible(MappedStatement statement) {
    return tableOf != null && statement.getSqlCommandType() == SqlCommandType.INSERT;
  }

  /** The id property of the first entity among the arguments, if there is one. */
  public List<String> property(MappedStatement statement, @Nullable Object arguments) {
    Object parameter =
        arguments instanceof PropertyPath.StandIn standIn ? standIn.parameter() : arguments;
    if (tableOf == null || parameter == null || !arePossible(statement)) {
      return List.of();
    }
    try {
      for (Object argument :
          parameter instanceof Map<?, ?> named ? named.values() : List.of(parameter)) {
        Object table = argument == null ? null : tableOf.invoke(null, argument.getClass());
        if (table != null
            && table.getClass().getMethod("getKeyProperty").invoke(table) instanceof String id) {
          return List.of(id);
        }
      }
      return List.of();
    } catch (ReflectiveOperationException e) {
      throw unreadable(e);
    }
  }

  private static InvalidGuardException unreadable(Exception cause) {
    return new InvalidGuardException(
        "This release of MyBatis-Plus does not tell an entity's id. Use 3.4 or later.", cause);
  }
}
