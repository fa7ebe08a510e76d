package io.github.mybatisidempotent.internal.mapper;

import io.github.mybatisidempotent.internal.mybatis.StatementIds;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.reflection.SystemMetaObject;
import org.apache.ibatis.session.Configuration;

/** MyBatis and the mapper libraries keep an entry for each mapper method that has been called. */
public final class MapperCalls {
  private MapperCalls() {}

  /** The statements of those methods. */
  public static List<MappedStatement> madeSoFar(Configuration configuration) {
    List<MappedStatement> called = new ArrayList<>();
    for (Class<?> mapper : configuration.getMapperRegistry().getMappers()) {
      for (Method method : entriesOf(factoryOf(mapper, configuration)).keySet()) {
        Stream.of(mapper, method.getDeclaringClass())
            .map(type -> StatementIds.find(configuration, type.getName() + "." + method.getName()))
            .filter(Objects::nonNull)
            .findFirst()
            .ifPresent(called::add);
      }
    }
    return called;
  }

  /** What makes the proxies of a mapper that the configuration has. */
  static Object factoryOf(Class<?> mapper, Configuration configuration) {
    return Objects.requireNonNull(
        ((Map<?, ?>) read(configuration.getMapperRegistry(), "knownMappers")).get(mapper));
  }

  @SuppressWarnings("unchecked")
  static Map<Method, Object> entriesOf(Object factory) {
    return (Map<Method, Object>) read(factory, "methodCache");
  }

  private static Object read(Object from, String property) {
    return SystemMetaObject.forObject(from).getValue(property);
  }
}
