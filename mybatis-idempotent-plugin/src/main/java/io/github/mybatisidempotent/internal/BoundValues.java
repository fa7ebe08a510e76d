package io.github.mybatisidempotent.internal;

import java.io.InputStream;
import java.io.Reader;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.ParameterMapping;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/**
 * Reads the values behind a rendered statement's placeholders, as MyBatis does when it binds them.
 */
final class BoundValues {
  private BoundValues() {}

  static @Nullable Object read(Configuration configuration, BoundSql bound, int placeholder) {
    ParameterMapping mapping = bound.getParameterMappings().get(placeholder);
    return MyBatisInternals.valueOr(
        mapping, () -> lookUp(configuration, bound, mapping.getProperty()));
  }

  /** Reads from the arguments as they are now, where they may have changed since rendering. */
  static @Nullable Object readAgain(Configuration configuration, BoundSql bound, int placeholder) {
    String property = bound.getParameterMappings().get(placeholder).getProperty();
    return isOfLoopElement(configuration, bound, property)
        ? read(configuration, bound, placeholder)
        : lookUp(configuration, bound, property);
  }

  /** Before a call runs again: a stream that was read once would be written as empty. */
  static void requireNoStream(Plan plan, MappedStatement statement, @Nullable Object parameter) {
    BoundSql bound = statement.getBoundSql(parameter);
    for (int i = 0; i < bound.getParameterMappings().size(); i++) {
      Object value = read(statement.getConfiguration(), bound, i);
      if (value instanceof InputStream || value instanceof Reader) {
        throw plan.refusal(
            "It lost a race for a lock, and cannot run again because it has read its streams. Call it again with new ones.");
      }
    }
  }

  /**
   * MyBatis 3.5 renames a loop's variable; 3.6 keeps the name, which nothing outside the loop
   * knows.
   */
  static boolean isOfLoopElement(Configuration configuration, BoundSql bound, String property) {
    String head = property.split("\\.", 2)[0];
    if (head.startsWith("__frch_") || head.endsWith("]")) {
      return true;
    }
    Object parameter = bound.getParameterObject();
    return !bound.hasAdditionalParameter(head)
        && parameter != null
        && !isScalar(configuration, parameter)
        && !configuration.newMetaObject(parameter).hasGetter(head);
  }

  private static @Nullable Object lookUp(
      Configuration configuration, BoundSql bound, String property) {
    if (bound.hasAdditionalParameter(property)) {
      return bound.getAdditionalParameter(property);
    }
    Object parameter = bound.getParameterObject();
    return parameter == null || isScalar(configuration, parameter)
        ? parameter
        : configuration.newMetaObject(parameter).getValue(property);
  }

  private static boolean isScalar(Configuration configuration, Object parameter) {
    return MyBatisInternals.hasTypeHandler(configuration, parameter.getClass());
  }
}
