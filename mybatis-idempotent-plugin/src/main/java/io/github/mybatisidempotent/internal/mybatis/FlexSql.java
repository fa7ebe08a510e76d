package io.github.mybatisidempotent.internal.mybatis;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.jdbc.Libraries;
import io.github.mybatisidempotent.internal.jdk.Access;
import io.github.mybatisidempotent.internal.jdk.Frames;
import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.ibatis.binding.MapperMethod.ParamMap;
import org.apache.ibatis.executor.keygen.KeyGenerator;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlSource;
import org.apache.ibatis.reflection.MetaObject;
import org.apache.ibatis.reflection.SystemMetaObject;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.type.JdbcType;
import org.apache.ibatis.type.TypeHandler;
import org.apache.ibatis.type.UnknownTypeHandler;
import org.jspecify.annotations.Nullable;

/**
 * The SQL of a method of MyBatis-Flex's {@code BaseMapper}. Flex writes bare question marks, leaves
 * their values in the argument map, and binds them by position. This turns them into ordinary
 * mappings, so that the statement can be read and spliced like any other.
 */
public final class FlexSql implements SqlSource {
  public static final String PACKAGE = "com.mybatisflex.core.";

  private static final String COMPOSITE_KEYS = PACKAGE + "keygen.IMultiKeyGenerator";
  private static final String VALUES = "$$sql_args";
  private static final String VALUE_WITH_HANDLER = PACKAGE + "mybatis.TypeHandlerObject";
  private static final String CHAIN = PACKAGE + "row.DbChain";

  private final Configuration configuration;
  private final SqlSource provider;
  private final List<String> names;
  private final FlexDialect dialect;

  /** {@code names} are those that {@code BaseMapper} gives the method's parameters. */
  public FlexSql(
      Configuration configuration, SqlSource provider, List<String> names, ClassLoader flex) {
    this.configuration = configuration;
    this.provider = provider;
    this.names = names;
    dialect = new FlexDialect(flex);
  }

  public static boolean isFlex(Configuration configuration) {
    return configuration.getMapperRegistry().getClass().getName().startsWith(PACKAGE);
  }

  /** Whether the call comes from {@code DbChain}, which passes its values as if they were a row. */
  public static boolean isCalledByAChain() {
    return Frames.walk(frames -> frames.anyMatch(frame -> frame.getClassName().equals(CHAIN)));
  }

  /**
   * Flex asks the generator of a composite key, by an interface of its own, what the driver is to
   * return.
   */
  static KeyGenerator keepingKeyColumns(KeyGenerator original, KeyGenerator wrapper) {
    for (Class<?> type : original.getClass().getInterfaces()) {
      if (type.getName().equals(COMPOSITE_KEYS)) {
        return (KeyGenerator)
            Proxy.newProxyInstance(
                type.getClassLoader(),
                new Class<?>[] {KeyGenerator.class, type},
                (proxy, method, arguments) ->
                    Access.invoke(
                        method,
                        method.getDeclaringClass() == type ? original : wrapper,
                        arguments));
      }
    }
    return wrapper;
  }

  /** Gives the arguments the names that Flex looks for, which a new declaration need not repeat. */
  @SuppressWarnings("unchecked")
  public void nameArguments(@Nullable Object parameter) {
    if (parameter instanceof ParamMap<?> arguments) {
      for (int i = 0; i < names.size(); i++) {
        String position = "param" + (i + 1);
        if (arguments.containsKey(position) && !arguments.containsKey(names.get(i))) {
          ((Map<String, Object>) arguments).put(names.get(i), arguments.get(position));
        }
      }
    }
  }

  @Override
  @SuppressWarnings("unchecked")
  public BoundSql getBoundSql(@Nullable Object parameter) {
    if (!(parameter instanceof Map)) {
      return provider.getBoundSql(parameter);
    }
    nameArguments(parameter);
    Map<String, Object> arguments = (Map<String, Object>) parameter;
    return withMappings(configuration, dialect.render(provider, arguments));
  }

  /** A copy of one of Flex's statements that renders its SQL with mappings. */
  public static MappedStatement around(MappedStatement statement) {
    ClassLoader flex = requireNonNull(Libraries.find(COMPOSITE_KEYS)).getClassLoader();
    return DerivedStatement.copy(
        statement,
        new FlexSql(statement.getConfiguration(), statement.getSqlSource(), List.of(), flex),
        builder -> builder);
  }

  /** Gives SQL that Flex has just written its mappings, and returns any other as it is. */
  public static BoundSql withMappings(Configuration configuration, BoundSql bound) {
    // Once they are gone from the map, Flex leaves the binding to MyBatis.
    if (!(bound.getParameterObject() instanceof HashMap<?, ?> arguments
        && arguments.containsKey(VALUES)
        && arguments.remove(VALUES) instanceof Object[] values
        && values.length > 0)) {
      return bound;
    }
    TypeHandler<Object> byValue = new UnknownTypeHandler(configuration);
    SqlBuilder sql = new SqlBuilder(configuration, arguments, "_flex").text(bound.getSql());
    for (Object value : values) {
      if (value != null && value.getClass().getName().equals(VALUE_WITH_HANDLER)) {
        MetaObject parts = SystemMetaObject.forObject(value);
        sql.bind(
            parts.getValue("value"),
            (TypeHandler<?>) parts.getValue("typeHandler"),
            Object.class,
            (JdbcType) parts.getValue("jdbcType"));
      } else {
        sql.bind(value, byValue, Object.class, null);
      }
    }
    return sql.build();
  }
}
