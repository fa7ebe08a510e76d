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
import org.apache.ibatis.cache.Cache;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.reflection.SystemMetaObject;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/** The reaches into how MyBatis reads mapper interfaces and ties their methods to statements. */
public final class MapperInternals {
  private MapperInternals() {}

  /** Reads a method's SQL annotation, if it has one, into a statement of the mapper. */
  public static void parse(Configuration configuration, Class<?> mapper, Method method) {
    MapperAnnotationBuilder builder = new MapperAnnotationBuilder(configuration, mapper);
    MapperBuilderAssistant assistant = (MapperBuilderAssistant) field(builder, "assistant");
    assistant.setCurrentNamespace(mapper.getName());
    Cache cache = cache(configuration, mapper);
    if (cache != null) {
      assistant.useCacheRef(cache.getId());
    }
    new MethodResolver(builder, method).resolve();
  }

  /** The cache that the mapper's SQL annotations use: its own, or the one that it refers to. */
  public static @Nullable Cache cache(Configuration configuration, Class<?> mapper) {
    CacheNamespaceRef shared = mapper.getAnnotation(CacheNamespaceRef.class);
    String id =
        shared == null
            ? mapper.getName()
            : shared.name().isEmpty() ? shared.value().getName() : shared.name();
    return configuration.hasCache(id) ? configuration.getCache(id) : null;
  }

  /** The interface whose statement MyBatis would run for a method. It searches depth first. */
  public static @Nullable Class<?> statementOwner(
      Configuration configuration, Class<?> mapper, Method method) {
    if (configuration.hasStatement(mapper.getName() + "." + method.getName(), false)) {
      return mapper;
    }
    for (Class<?> parent : mapper.getInterfaces()) {
      if (method.getDeclaringClass().isAssignableFrom(parent)) {
        Class<?> owner = statementOwner(configuration, parent, method);
        if (owner != null) {
          return owner;
        }
      }
    }
    return null;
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
