package io.github.mybatisidempotent.internal.mybatis;

import io.github.mybatisidempotent.InvalidGuardException;
import java.io.InputStream;
import java.io.Reader;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.ParameterMapping;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/**
 * Reads the values behind a rendered statement's placeholders, as MyBatis does when it binds them.
 */
public final class BoundValues {
  private BoundValues() {}

  public static @Nullable Object read(
      Configuration configuration, BoundSql bound, int placeholder) {
    return read(configuration, bound, bound.getParameterMappings().get(placeholder));
  }

  static @Nullable Object read(
      Configuration configuration, BoundSql bound, ParameterMapping mapping) {
    return MyBatisInternals.valueOr(
        mapping, () -> lookUp(configuration, bound, mapping.getProperty()));
  }

  /** Throws unless MyBatis has one value for each placeholder that our lexer sees. */
  public static void requireCount(BoundSql bound, int placeholders, String subject) {
    int values = bound.getParameterMappings().size();
    if (values != placeholders) {
      throw new InvalidGuardException(
          subject
              + "'s placeholders and values differ in number: it has "
              + placeholders
              + " placeholders, but MyBatis binds "
              + values
              + " values. Take any #{...} out of comments and quotes, and write no bare question mark.");
    }
  }

  /** Whether the statement binds a stream, which a second run would write as empty. */
  public static boolean hasStream(MappedStatement statement, @Nullable Object parameter) {
    BoundSql bound = statement.getBoundSql(parameter);
    return IntStream.range(0, bound.getParameterMappings().size())
        .mapToObj(i -> read(statement.getConfiguration(), bound, i))
        .anyMatch(value -> value instanceof InputStream || value instanceof Reader);
  }

  /** Returns other SQL and mappings that read from the same arguments and loop variables. */
  public static BoundSql rebind(
      Configuration configuration, BoundSql from, String sql, List<ParameterMapping> mappings) {
    BoundSql bound = new BoundSql(configuration, sql, mappings, from.getParameterObject());
    MyBatisInternals.additionalParameters(bound)
        .putAll(MyBatisInternals.additionalParameters(from));
    return bound;
  }

  /**
   * Returns the same SQL with mappings that read the arguments when they are bound. MyBatis 3.6
   * puts the values of dynamic SQL into its mappings, where no change by a plugin shows.
   */
  public static BoundSql live(Configuration configuration, BoundSql from) {
    Object parameter = from.getParameterObject();
    if (parameter == null || isScalar(configuration, parameter)) {
      return from;
    }
    List<ParameterMapping> mappings =
        from.getParameterMappings().stream()
            .map(
                own ->
                    new ParameterMapping.Builder(
                            configuration, own.getProperty(), own.getTypeHandler())
                        .javaType(own.getJavaType())
                        .jdbcType(own.getJdbcType())
                        .build())
            .toList();
    return rebind(configuration, from, from.getSql(), mappings);
  }

  /**
   * MyBatis 3.5 renames a loop's variable; 3.6 keeps the name, which nothing outside the loop
   * knows.
   */
  public static boolean isOfLoopElement(
      Configuration configuration, BoundSql bound, String property) {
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
