package io.github.mybatisidempotent.internal.mybatis;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.jdk.Access;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.lang.reflect.Type;
import java.sql.Connection;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.ibatis.builder.StaticSqlSource;
import org.apache.ibatis.cache.Cache;
import org.apache.ibatis.cache.TransactionalCacheManager;
import org.apache.ibatis.executor.BaseExecutor;
import org.apache.ibatis.executor.CachingExecutor;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.executor.keygen.KeyGenerator;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.ParameterMapping;
import org.apache.ibatis.mapping.ResultMap;
import org.apache.ibatis.mapping.SqlSource;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.InterceptorChain;
import org.apache.ibatis.plugin.Plugin;
import org.apache.ibatis.reflection.MetaObject;
import org.apache.ibatis.reflection.Reflector;
import org.apache.ibatis.reflection.ReflectorFactory;
import org.apache.ibatis.reflection.SystemMetaObject;
import org.apache.ibatis.scripting.defaults.RawSqlSource;
import org.apache.ibatis.scripting.xmltags.DynamicSqlSource;
import org.apache.ibatis.scripting.xmltags.MixedSqlNode;
import org.apache.ibatis.scripting.xmltags.SqlNode;
import org.apache.ibatis.scripting.xmltags.StaticTextSqlNode;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.transaction.Transaction;
import org.apache.ibatis.transaction.jdbc.JdbcTransaction;
import org.apache.ibatis.type.TypeHandler;
import org.apache.ibatis.type.TypeHandlerRegistry;
import org.jspecify.annotations.Nullable;

/** Every reach into MyBatis's private fields, and into what MyBatis 3.5.9 lacks. */
public final class MyBatisInternals {
  public static final String FLEX_TRANSACTION = "com.mybatisflex.spring.FlexSpringTransaction";
  static final String SPRING_TRANSACTION =
      "org.mybatis.spring.transaction.SpringManagedTransaction";

  private static final MethodHandle CACHING_DELEGATE =
      getter(CachingExecutor.class, "delegate", Executor.class);
  private static final MethodHandle PLUGIN_TARGET = getter(Plugin.class, "target", Object.class);
  private static final MethodHandle CONFIGURATION =
      getter(BaseExecutor.class, "configuration", Configuration.class);

  private static final MethodHandle ADDITIONAL_PARAMETERS =
      getter(BoundSql.class, "additionalParameters", Map.class);
  private static final MethodHandle WRAPPER = getter(BaseExecutor.class, "wrapper", Executor.class);
  private static final MethodHandle RAW_SOURCE =
      getter(RawSqlSource.class, "sqlSource", SqlSource.class);
  private static final MethodHandle STATIC_SQL = getter(StaticSqlSource.class, "sql", String.class);
  private static final MethodHandle DATA_SOURCE =
      getter(JdbcTransaction.class, "dataSource", DataSource.class);
  private static final MethodHandle CONNECTION =
      getter(JdbcTransaction.class, "connection", Connection.class);
  private static final @Nullable Field TRANSACTION =
      optionalField(BaseExecutor.class, "transaction");
  private static final @Nullable Field PARAM_NAME_RESOLVER =
      optionalField(MappedStatement.class, "paramNameResolver");
  private static final @Nullable Field DIRTY_SELECT =
      optionalField(MappedStatement.class, "dirtySelect");
  private static final @Nullable Field MAPPING_VALUE =
      optionalField(ParameterMapping.class, "value");

  // These take a Class in MyBatis 3.5 and a Type in 3.6.
  private static final MethodHandle FIND_FOR_CLASS =
      ofClass(ReflectorFactory.class, "findForClass", Reflector.class);
  private static final MethodHandle HAS_TYPE_HANDLER =
      ofClass(TypeHandlerRegistry.class, "hasTypeHandler", boolean.class);
  private static final MethodHandle GET_TYPE_HANDLER =
      ofClass(TypeHandlerRegistry.class, "getTypeHandler", TypeHandler.class);

  private MyBatisInternals() {}

  public static Configuration configuration(BaseExecutor executor) {
    return (Configuration) read(CONFIGURATION, executor);
  }

  /** The map itself, which has no getter in MyBatis 3.5.9. */
  @SuppressWarnings("unchecked")
  public static Map<String, Object> additionalParameters(BoundSql bound) {
    return (Map<String, Object>) read(ADDITIONAL_PARAMETERS, bound);
  }

  /** The text of SQL that is the same for all arguments, or else null. It renders nothing. */
  public static @Nullable String staticSql(SqlSource source) {
    Object inner = source.getClass() == RawSqlSource.class ? read(RAW_SOURCE, source) : source;
    return inner.getClass() == StaticSqlSource.class ? (String) read(STATIC_SQL, inner) : null;
  }

  /** The executor that runs nested selects and lazy loads. */
  static Executor wrapper(BaseExecutor executor) {
    return (Executor) read(WRAPPER, executor);
  }

  /** The list itself, which the configuration shows only as a view. */
  @SuppressWarnings("unchecked")
  static List<Interceptor> interceptors(Configuration configuration) {
    Object chain =
        read(
            getter(Configuration.class, "interceptorChain", InterceptorChain.class), configuration);
    return (List<Interceptor>)
        read(getter(InterceptorChain.class, "interceptors", List.class), chain);
  }

  /** Each statement that has been read so far, once. MyBatis keeps them under short names too. */
  public static List<MappedStatement> statements(Configuration configuration) {
    // The getter would first finish the others, and fail if one refers to what is yet to come.
    // MyBatis-Plus has a field of its own.
    Field field =
        Stream.<Class<?>>iterate(configuration.getClass(), Class::getSuperclass)
            .map(type -> optionalField(type, "mappedStatements"))
            .filter(Objects::nonNull)
            .findFirst()
            .orElseThrow();
    try {
      return Stream.of(((Map<?, ?>) field.get(configuration)).values().toArray())
          .filter(MappedStatement.class::isInstance)
          .map(MappedStatement.class::cast)
          .distinct()
          .toList();
    } catch (IllegalAccessException e) {
      throw unreachable(e);
    }
  }

  static void setTransaction(BaseExecutor executor, Transaction transaction) {
    try {
      requireNonNull(TRANSACTION).set(executor, transaction);
    } catch (IllegalAccessException e) {
      throw unreachable(e);
    }
  }

  /**
   * Whether the session's own commit and rollback are what ends a transaction that is not local.
   */
  public static boolean isEndedBySession(Transaction transaction) {
    if (transaction instanceof JdbcTransaction) {
      // With no data source, the caller has brought the connection, and may end the transaction.
      return read(DATA_SOURCE, transaction) != null;
    }
    String type = transaction.getClass().getName();
    return (type.equals(SPRING_TRANSACTION) || type.equals(FLEX_TRANSACTION))
        && !isHeldElsewhere(transaction);
  }

  /** False also if that cannot be seen. */
  public static boolean hasNoConnectionYet(Transaction transaction) {
    return transaction instanceof JdbcTransaction && read(CONNECTION, transaction) == null;
  }

  /** If so, Flex asks its data source anew for each statement's connection. */
  public static boolean beganInFlexTransaction(Transaction transaction) {
    return transaction.getClass().getName().equals(FLEX_TRANSACTION)
        && isHeldElsewhere(transaction);
  }

  private static boolean isHeldElsewhere(Transaction transaction) {
    try {
      Field held = optionalField(transaction.getClass(), "isConnectionTransactional");
      return held == null || Objects.equals(held.get(transaction), true);
    } catch (IllegalAccessException e) {
      throw unreachable(e);
    }
  }

  /** MyBatis's own collection also holds markers for short names that are ambiguous. */
  public static Stream<ResultMap> resultMaps(Configuration configuration) {
    return Stream.of(configuration.getResultMaps().toArray())
        .filter(ResultMap.class::isInstance)
        .map(ResultMap.class::cast);
  }

  public static Reflector reflector(Configuration configuration, Class<?> type) {
    return (Reflector) ask(FIND_FOR_CLASS, configuration.getReflectorFactory(), type);
  }

  public static boolean hasTypeHandler(Configuration configuration, Class<?> type) {
    return (Boolean) ask(HAS_TYPE_HANDLER, configuration.getTypeHandlerRegistry(), type);
  }

  /** The handler that is registered for a type, or null. */
  public static @Nullable TypeHandler<?> typeHandler(Configuration configuration, Class<?> type) {
    return (TypeHandler<?>) ask(GET_TYPE_HANDLER, configuration.getTypeHandlerRegistry(), type);
  }

  /** Whether a selectKey runs before its statement. */
  public static boolean selectsFirst(KeyGenerator selectKey) {
    return (Boolean) SystemMetaObject.forObject(selectKey).getValue("executeBefore");
  }

  static TransactionalCacheManager cacheManager(CachingExecutor executor) {
    return (TransactionalCacheManager) SystemMetaObject.forObject(executor).getValue("tcm");
  }

  /** The next layer of a cache, or null if it is not one of MyBatis's decorators. */
  static @Nullable Cache decoratedBy(Cache cache) {
    MetaObject decorator = SystemMetaObject.forObject(cache);
    return decorator.hasGetter("delegate") && decorator.getValue("delegate") instanceof Cache inner
        ? inner
        : null;
  }

  /** Whether a select says {@code affectData}, which came with MyBatis 3.5.12. */
  public static boolean isDirtySelect(MappedStatement select) {
    try {
      return DIRTY_SELECT != null && DIRTY_SELECT.getBoolean(select);
    } catch (IllegalAccessException e) {
      throw unreachable(e);
    }
  }

  static void copyNewerFields(MappedStatement from, MappedStatement to) {
    try {
      if (DIRTY_SELECT != null) {
        DIRTY_SELECT.set(to, DIRTY_SELECT.get(from));
      }
      if (PARAM_NAME_RESOLVER != null) {
        PARAM_NAME_RESOLVER.set(to, PARAM_NAME_RESOLVER.get(from));
      }
    } catch (IllegalAccessException e) {
      throw unreachable(e);
    }
  }

  /** Returns the value that dynamic SQL put into the mapping itself, if it did. */
  public static @Nullable Object valueOr(
      ParameterMapping mapping, Supplier<@Nullable Object> otherwise) {
    if (MAPPING_VALUE == null) {
      return otherwise.get();
    }
    try {
      Object value = MAPPING_VALUE.get(mapping);
      boolean unset = value != null && value.getClass() == Object.class;
      return unset ? otherwise.get() : value;
    } catch (IllegalAccessException e) {
      throw unreachable(e);
    }
  }

  /**
   * The text that every rendering of the SQL starts with, as far as that shows. It may be empty.
   */
  public static String fixedStart(SqlSource source) {
    if (source instanceof RawSqlSource) {
      return source.getBoundSql(null).getSql();
    }
    return source instanceof DynamicSqlSource
            && SystemMetaObject.forObject(source).getValue("rootSqlNode")
                instanceof MixedSqlNode root
            && SystemMetaObject.forObject(root).getValue("contents") instanceof List<?> nodes
            && !nodes.isEmpty()
            && nodes.get(0) instanceof StaticTextSqlNode first
        ? String.valueOf(SystemMetaObject.forObject(first).getValue("text"))
        : "";
  }

  /** All the text of dynamic SQL, whichever of its branches a call takes. */
  public static Stream<String> texts(@Nullable Object node) {
    if (node instanceof Collection<?> nodes) {
      return nodes.stream().flatMap(MyBatisInternals::texts);
    }
    if (!(node instanceof DynamicSqlSource || node instanceof SqlNode)) {
      return node instanceof String text ? Stream.of(text) : Stream.empty();
    }
    MetaObject parts = SystemMetaObject.forObject(node);
    return Stream.of(parts.getGetterNames()).flatMap(name -> texts(parts.getValue(name)));
  }

  static Executor wrappedBy(Executor executor) {
    if (executor instanceof CachingExecutor) {
      return (Executor) read(CACHING_DELEGATE, executor);
    }
    Object wrapper =
        Proxy.isProxyClass(executor.getClass()) ? Proxy.getInvocationHandler(executor) : executor;
    if (wrapper instanceof Plugin) {
      return (Executor) read(PLUGIN_TARGET, wrapper);
    }
    try {
      for (Class<?> type = wrapper.getClass(); type != null; type = type.getSuperclass()) {
        for (Field field : type.getDeclaredFields()) {
          if (Access.tryOpen(field)
              && field.get(wrapper) instanceof Executor inner
              && inner != executor) {
            return inner;
          }
        }
      }
    } catch (IllegalAccessException e) {
      throw unreachable(e);
    }
    throw new InvalidGuardException(
        wrapper.getClass().getName()
            + " hides MyBatis's executor. Register IdempotentInterceptor before the plugin that adds it.");
  }

  static List<Cache> usedCaches(CachingExecutor executor) {
    Object used =
        SystemMetaObject.forObject(cacheManager(executor)).getValue("transactionalCaches");
    return ((Map<?, ?>) used).keySet().stream().map(Cache.class::cast).toList();
  }

  private static Object read(MethodHandle getter, Object owner) {
    try {
      return (Object) getter.invokeExact(owner);
    } catch (Throwable e) {
      throw unreachable(e);
    }
  }

  private static Object ask(MethodHandle method, Object owner, Object type) {
    try {
      return (Object) method.invokeExact(owner, type);
    } catch (RuntimeException e) {
      throw e;
    } catch (Throwable e) {
      throw unreachable(e);
    }
  }

  private static MethodHandle ofClass(Class<?> owner, String name, Class<?> result) {
    Class<?> parameter = PARAM_NAME_RESOLVER == null ? Class.class : Type.class;
    try {
      return MethodHandles.lookup()
          .findVirtual(owner, name, MethodType.methodType(result, parameter))
          .asType(MethodType.genericMethodType(2));
    } catch (ReflectiveOperationException e) {
      throw unreachable(e);
    }
  }

  private static MethodHandle getter(Class<?> owner, String name, Class<?> type) {
    try {
      // Not privateLookupIn, whose Java 8 stub needs Unsafe.
      Field field = owner.getDeclaredField(name);
      if (field.getType() != type) {
        throw new NoSuchFieldException(field + " is no " + type.getName());
      }
      field.setAccessible(true);
      return MethodHandles.lookup().unreflectGetter(field).asType(MethodType.genericMethodType(1));
    } catch (ReflectiveOperationException e) {
      throw unreachable(e);
    }
  }

  static @Nullable Field optionalField(Class<?> owner, String name) {
    for (Field field : owner.getDeclaredFields()) {
      if (field.getName().equals(name)) {
        field.setAccessible(true);
        return field;
      }
    }
    return null;
  }

  static LinkageError unreachable(Throwable cause) {
    return new LinkageError("mybatis-idempotent does not support this version of MyBatis", cause);
  }
}
