package io.github.mybatisidempotent.internal.mapper;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.jdk.Access;
import io.github.mybatisidempotent.internal.jdk.Frames;
import io.github.mybatisidempotent.internal.mybatis.FlexSql;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.ibatis.binding.MapperMethod.ParamMap;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.reflection.ReflectionException;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.jspecify.annotations.Nullable;

/**
 * MyBatis-Flex deletes an entity or a row with a default method, which passes only the key to
 * MyBatis. This puts the object beside the key, so that its version can be checked.
 */
public final class FlexDeletes {
  /** The object's name among the arguments. */
  public static final String OBJECT = "_deleted";

  private static final String FLEX = FlexSql.PACKAGE;
  private static final String BY_ID = ".deleteById";
  private static final String OF_ENTITY = FLEX + "BaseMapper.delete";
  private static final String ACTIVE_RECORD = FLEX + "activerecord.MapperModel";
  private static final Set<String> TAKE_AN_OBJECT =
      Set.of(OF_ENTITY, FLEX + "row.RowMapper" + BY_ID);
  private static final Set<String> PASS_ONLY_A_KEY =
      Set.of(OF_ENTITY, ACTIVE_RECORD + ".removeById");

  private FlexDeletes() {}

  /** Takes over those methods of a mapper, if it is one of Flex's. */
  public static void passObjects(Class<?> mapper, Configuration configuration) {
    if (!FlexSql.isFlex(configuration)) {
      return;
    }
    try {
      Object factory = MapperCalls.factoryOf(mapper, configuration);
      for (Method method : mapper.getMethods()) {
        if (method.isDefault()
            && TAKE_AN_OBJECT.contains(
                method.getDeclaringClass().getName() + "." + method.getName())) {
          MapperCalls.entriesOf(factory)
              .put(method, invoker(mapper, factory.getClass(), configuration));
        }
      }
    } catch (ReflectiveOperationException | ReflectionException anotherRelease) {
      // Then hasLostItsObject finds its deletes.
    }
  }

  /** Whether calls of the statement with the same SQL may come with an object or without. */
  public static boolean mayTakeAnObject(MappedStatement statement) {
    return statement.getId().endsWith(BY_ID) && FlexSql.isFlex(statement.getConfiguration());
  }

  /**
   * Whether the call deletes an entity, and has only its key. An active record goes round the
   * mapper's method, and so does a call of it with {@code super}.
   */
  public static boolean hasLostItsObject(
      MappedStatement statement, Class<?> entity, @Nullable Object parameter) {
    return statement.getId().endsWith(BY_ID)
        && parameter instanceof Map<?, ?> named
        && !named.containsKey(OBJECT)
        && (named.values().stream().anyMatch(Object[].class::isInstance) || isActiveRecord(entity))
        && Frames.walk(
            frames ->
                frames.anyMatch(
                    frame ->
                        frame.getClassName().startsWith(FLEX)
                            && PASS_ONLY_A_KEY.contains(
                                frame.getClassName() + "." + frame.getMethodName())));
  }

  private static boolean isActiveRecord(@Nullable Class<?> type) {
    return type != null
        && (type.getName().equals(ACTIVE_RECORD)
            || isActiveRecord(type.getSuperclass())
            || Stream.of(type.getInterfaces()).anyMatch(FlexDeletes::isActiveRecord));
  }

  /** It runs Flex's own method on a second mapper, whose session adds the object. */
  private static Object invoker(Class<?> mapper, Class<?> factoryType, Configuration configuration)
      throws ReflectiveOperationException {
    ClassLoader flex = factoryType.getClassLoader();
    Object untouched = factoryType.getConstructor(Class.class).newInstance(mapper);
    Method bind =
        factoryType.getMethod(
            "newInstance", SqlSession.class, flex.loadClass(FLEX + "mybatis.FlexConfiguration"));
    return proxy(
        flex.loadClass(FLEX + "mybatis.binding.MybatisMapperProxy$MapperMethodInvoker"),
        (self, invoke, call) -> {
          if (invoke.getDeclaringClass() == Object.class) {
            return invoke.invoke(untouched, call);
          }
          Object[] arguments = (Object[]) call[2];
          SqlSession session = adding(arguments[arguments.length - 1], (SqlSession) call[3]);
          Object second = requireNonNull(Access.invoke(bind, untouched, session, configuration));
          return Access.invoke((Method) call[1], second, arguments);
        });
  }

  @SuppressWarnings("unchecked")
  private static SqlSession adding(Object deleted, SqlSession session) {
    return proxy(
        SqlSession.class,
        (self, method, arguments) -> {
          if (method.getParameterCount() == 2
              && arguments[0] instanceof String id
              && id.endsWith(BY_ID)
              && arguments[1] instanceof ParamMap<?> named) {
            ((Map<String, Object>) named).put(OBJECT, deleted);
          }
          return Access.invoke(method, session, arguments);
        });
  }

  private static <T> T proxy(Class<T> type, InvocationHandler handler) {
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }
}
