package io.github.mybatisidempotent.internal.mapper;

import io.github.mybatisidempotent.internal.mybatis.FlexSql;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.ibatis.annotations.DeleteProvider;
import org.apache.ibatis.annotations.InsertProvider;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.UpdateProvider;
import org.apache.ibatis.builder.annotation.ProviderSqlSource;
import org.apache.ibatis.executor.keygen.NoKeyGenerator;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlCommandType;
import org.apache.ibatis.mapping.SqlSource;
import org.apache.ibatis.reflection.SystemMetaObject;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/** The methods of MyBatis-Flex's {@code BaseMapper} that a mapper declares again to guard them. */
public final class FlexMethods {
  private static final String BASE_MAPPER = "com.mybatisflex.core.BaseMapper";
  private static final Map<Class<? extends Annotation>, SqlCommandType> PROVIDERS =
      Map.of(
          InsertProvider.class, SqlCommandType.INSERT,
          UpdateProvider.class, SqlCommandType.UPDATE,
          DeleteProvider.class, SqlCommandType.DELETE);

  private FlexMethods() {}

  /** Gives each such method of the mapper a statement whose values the plugin can read. */
  public static void adapt(Class<?> mapper, Configuration configuration) {
    Class<?> base = baseOf(mapper);
    if (base == null) {
      return;
    }
    Set<String> annotated = MapperMethodInfo.annotatedIn(mapper).keySet();
    synchronized (configuration) {
      for (Method method : base.getMethods()) {
        PROVIDERS.forEach(
            (provider, command) -> {
              if (annotated.contains(method.getName()) && method.isAnnotationPresent(provider)) {
                adapt(mapper, method, method.getAnnotation(provider), command, configuration);
              }
            });
      }
    }
  }

  /** Reports the declarations that cannot work, and says which one does. */
  public static void check(Class<?> mapper, List<MapperMethodInfo> overloads, MethodCheck check) {
    MappedStatement statement = check.statement();
    if (statement == null || !(statement.getSqlSource() instanceof FlexSql)) {
      return;
    }
    for (MapperMethodInfo overload : overloads) {
      if (!overload.isAnnotated() || overload.hasBody()) {
        continue;
      }
      if (!overload.marked.isEmpty()) {
        check.mistake(
            "MyBatis-Flex writes its SQL for the whole argument, so @Each does not apply. Add a method with SQL for one element.");
      } else if (overload.passesArgumentBare()) {
        check.mistake(
            "MyBatis-Flex cannot read an argument that has no name. Declare the abstract method of BaseMapper that "
                + mapper.getSimpleName()
                + " inherits, such as update(entity, ignoreNulls). If it has one parameter, repeat its @Param.");
      }
    }
  }

  private static void adapt(
      Class<?> mapper,
      Method inherited,
      Annotation provider,
      SqlCommandType command,
      Configuration configuration) {
    String id = mapper.getName() + "." + inherited.getName();
    // MyBatis reads no annotation from a method that is overridden.
    if (!configuration.hasStatement(id, false)) {
      SqlSource sql = new ProviderSqlSource(configuration, provider, mapper, inherited);
      configuration.addMappedStatement(
          new MappedStatement.Builder(configuration, id, sql, command)
              .resource(mapper.getName())
              .keyGenerator(NoKeyGenerator.INSTANCE)
              .flushCacheRequired(true)
              .cache(
                  configuration.hasCache(mapper.getName())
                      ? configuration.getCache(mapper.getName())
                      : null)
              .build());
    }
    MappedStatement statement = configuration.getMappedStatement(id, false);
    if (statement.getSqlSource() instanceof ProviderSqlSource sql) {
      List<String> names =
          Stream.of(inherited.getParameters())
              .map(parameter -> parameter.getAnnotation(Param.class).value())
              .toList();
      SystemMetaObject.forObject(statement)
          .setValue(
              "sqlSource",
              new FlexSql(
                  configuration, sql, names, inherited.getDeclaringClass().getClassLoader()));
    }
  }

  private static @Nullable Class<?> baseOf(Class<?> type) {
    return type.getName().equals(BASE_MAPPER)
        ? type
        : Stream.of(type.getInterfaces())
            .map(FlexMethods::baseOf)
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(null);
  }
}
