package io.github.mybatisidempotent.internal.transaction;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.jdk.Access;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.UndeclaredThrowableException;
import java.sql.Connection;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A library with transactions of its own, reached by reflection. Both keep an id for the thread's
 * transaction, and under that id a map of connections, which they commit one after the other.
 */
public final class LocalLibrary {
  private static final String FLEX_PACKAGE = "com.mybatisflex.core.transaction.";
  private static final String DYNAMIC_PACKAGE = "com.baomidou.dynamic.datasource.tx.";

  public static final @Nullable LocalLibrary FLEX =
      find("MyBatis-Flex", "1.11", FLEX_PACKAGE, "TransactionalManager");
  public static final @Nullable LocalLibrary DYNAMIC =
      find("dynamic-datasource", "4.3", DYNAMIC_PACKAGE, "ConnectionFactory");

  /** Those on the class path. */
  public static final List<LocalLibrary> PRESENT =
      Stream.of(FLEX, DYNAMIC).filter(Objects::nonNull).toList();

  private final String name;
  private final String release;
  private final Class<?> context;
  private final Method currentId;
  private final @Nullable ThreadLocal<Map<String, Map<String, Connection>>> holder;

  private LocalLibrary(String name, String release, Class<?> context, Class<?> manager)
      throws NoSuchMethodException {
    this.name = name;
    this.release = release;
    this.context = context;
    currentId = context.getMethod("getXID");
    holder = holderIn(manager);
  }

  private static @Nullable LocalLibrary find(
      String name, String release, String inPackage, String manager) {
    for (ClassLoader loader :
        Arrays.asList(
            LocalLibrary.class.getClassLoader(), Thread.currentThread().getContextClassLoader())) {
      try {
        return new LocalLibrary(
            name,
            release,
            Class.forName(inPackage + "TransactionContext", true, loader),
            Class.forName(inPackage + manager, true, loader));
      } catch (ReflectiveOperationException | NoClassDefFoundError absent) {
        // Without these classes it has no transactions of its own.
      }
    }
    return null;
  }

  /** Null in a release that keeps its connections in another way. */
  @SuppressWarnings("unchecked")
  private static @Nullable ThreadLocal<Map<String, Map<String, Connection>>> holderIn(
      Class<?> manager) {
    try {
      Field field = manager.getDeclaredField("CONNECTION_HOLDER");
      return field.getGenericType() instanceof ParameterizedType local
              && local.getRawType() == ThreadLocal.class
              && local.getActualTypeArguments()[0] instanceof ParameterizedType byId
              && byId.getActualTypeArguments()[1] instanceof ParameterizedType
              && Access.tryOpen(field)
          ? (ThreadLocal<Map<String, Map<String, Connection>>>) field.get(null)
          : null;
    } catch (ReflectiveOperationException e) {
      return null;
    }
  }

  /** The id of the thread's transaction, or null if it is in none. */
  public @Nullable String currentId() {
    return invoke(currentId, null) instanceof String id && !id.isBlank() ? id : null;
  }

  /** Makes a transaction the thread's own, or with null leaves the thread in none. */
  public void bind(@Nullable String id) {
    if (id == null) {
      call(context, null, this == FLEX ? "release" : "remove");
    } else {
      call(context, null, this == FLEX ? "holdXID" : "bind", id);
    }
  }

  /** The connections of each of the thread's transactions, suspended ones included. */
  Map<String, Map<String, Connection>> transactions() {
    if (holder == null && currentId() != null) {
      throw unsupported(null);
    }
    return holder == null ? Map.of() : holder.get();
  }

  /** One of the classes beside the library's {@code TransactionContext}. */
  public Class<?> type(String simpleName) {
    try {
      return Class.forName(
          context.getPackageName() + "." + simpleName, true, context.getClassLoader());
    } catch (ClassNotFoundException e) {
      throw unsupported(e);
    }
  }

  /** Calls the public constructor that takes this many arguments. */
  Object create(String simpleName, Object... arguments) {
    try {
      return Stream.of(type(simpleName).getConstructors())
          .filter(constructor -> constructor.getParameterCount() == arguments.length)
          .findFirst()
          .orElseThrow(() -> unsupported(null))
          .newInstance(arguments);
    } catch (ReflectiveOperationException e) {
      throw unsupported(e);
    }
  }

  /** Calls the public method that has this name and takes this many arguments. */
  public @Nullable Object call(
      Class<?> type, @Nullable Object target, String method, Object... arguments) {
    for (Method each : type.getMethods()) {
      if (each.getName().equals(method) && each.getParameterCount() == arguments.length) {
        return invoke(each, target, arguments);
      }
    }
    throw unsupported(null);
  }

  private @Nullable Object invoke(Method method, @Nullable Object target, Object... arguments) {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      throw e.getCause() instanceof RuntimeException thrown
          ? thrown
          : new UndeclaredThrowableException(e.getCause());
    } catch (IllegalAccessException e) {
      throw unsupported(e);
    }
  }

  private InvalidGuardException unsupported(@Nullable Exception cause) {
    return new InvalidGuardException(
        "The transactions of this release of "
            + name
            + " cannot be followed, so a rollback would go unnoticed. Use "
            + name
            + " "
            + release
            + ".",
        cause);
  }
}
