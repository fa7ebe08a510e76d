package io.github.mybatisidempotent.internal.mybatis;

import java.lang.reflect.Method;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.ibatis.annotations.CacheNamespaceRef;
import org.apache.ibatis.builder.MapperBuilderAssistant;
import org.apache.ibatis.builder.annotation.MapperAnnotationBuilder;
import org.apache.ibatis.builder.annotation.MethodResolver;
import org.apache.ibatis.builder.annotation.ProviderSqlSource;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.reflection.SystemMetaObject;
import org.apache.ibatis.session.Configuration;

/** The reaches into how MyBatis reads mapper interfaces and ties their methods to statements. */
public final class MapperInternals {
  private MapperInternals() {}

  /** Reads a method's SQL annotation, if it has one, into a statement of the mapper. */
  public static void parse(Configuration configuration, Class<?> mapper, Method method) {
    MapperAnnotationBuilder builder = new MapperAnnotationBuilder(configuration, mapper);
    MapperBuilderAssistant assistant = (MapperBuilderAssistant) field(builder, "assistant");
    assistant.setCurrentNamespace(mapper.getName());
    CacheNamespaceRef shared = mapper.getAnnotation(CacheNamespaceRef.class);
    String cache =
        shared == null
            ? mapper.getName()
            : shared.name().isEmpty() ? shared.value().getName() : shared.name();
    if (configuration.hasCache(cache)) {
      assistant.useCacheRef(cache);
    }
    new MethodResolver(builder, method).resolve();
  }

  public static boolean isFromAnnotation(MappedStatement statement) {
    return String.valueOf(statement.getResource()).endsWith(".java (best guess)");
  }

  /** Whether tk.mybatis has yet to give the statement its SQL and its key generator. */
  public static boolean isTemplate(MappedStatement statement) {
    return statement.getSqlSource() instanceof ProviderSqlSource source
        && Stream.<Class<?>>iterate(
                (Class<?>) field(source, "providerType"), Objects::nonNull, Class::getSuperclass)
            .anyMatch(
                type -> type.getName().equals("tk.mybatis.mapper.mapperhelper.MapperTemplate"));
  }

  /** MyBatis looks for a method's statement at the first call, and never again. */
  public static boolean hasBeenCalled(Configuration configuration, Class<?> mapper, String name) {
    Object factory =
        ((Map<?, ?>) field(configuration.getMapperRegistry(), "knownMappers")).get(mapper);
    return factory != null
        && ((Map<?, ?>) field(factory, "methodCache"))
            .keySet().stream()
                .map(Method.class::cast)
                .anyMatch(method -> method.getName().equals(name) && !method.isDefault());
  }

  private static Object field(Object owner, String name) {
    return SystemMetaObject.forObject(owner).getValue(name);
  }
}
