package io.github.mybatisidempotent.internal.jdbc;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Types;
import java.util.Arrays;
import java.util.Calendar;
import java.util.Date;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A call of a JDBC method, kept so that it can be made later. */
public final class JdbcCall {
  private static final Method SET_LONG = setterOf("setLong", long.class);
  private static final Method SET_DECIMAL = setterOf("setBigDecimal", BigDecimal.class);

  public final Method method;
  public final @Nullable Object[] arguments;
  private final boolean setsNull;

  public JdbcCall(Method method, @Nullable Object @Nullable [] arguments) {
    this.method = method;
    this.setsNull = method.getName().equals("setNull");
    this.arguments = arguments == null ? new Object[0] : arguments;
  }

  /** A setter of a {@code Long} or a {@code BigDecimal}, whose index is given when it is made. */
  public static JdbcCall setter(Object number) {
    return new JdbcCall(number instanceof Long ? SET_LONG : SET_DECIMAL, new Object[] {0, number});
  }

  private static Method setterOf(String name, Class<?> type) {
    try {
      return PreparedStatement.class.getMethod(name, int.class, type);
    } catch (NoSuchMethodException e) {
      throw new LinkageError("JDBC has this setter", e);
    }
  }

  /** The value that a setter binds. */
  public @Nullable Object bound() {
    return setsNull ? null : arguments[1];
  }

  /** One NULL of a floating type would make floats of a whole column of exact numbers. */
  public boolean setsFloatingType() {
    return arguments[setsNull ? 1 : arguments.length - 1] instanceof Integer code
        && (code == Types.FLOAT || code == Types.REAL || code == Types.DOUBLE);
  }

  /** For two setters of one placeholder. */
  public boolean isSameAs(JdbcCall other) {
    return method.equals(other.method) && Arrays.deepEquals(arguments, other.arguments);
  }

  public @Nullable Object on(Object target) throws SQLException {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      throw Causes.thrownBy(e);
    } catch (IllegalAccessException e) {
      throw new LinkageError("JDBC's methods are public", e);
    }
  }

  /** Makes the call with another first argument: a setter's index, or the SQL to prepare. */
  public @Nullable Object on(Object target, Object first) throws SQLException {
    Object own = arguments[0];
    arguments[0] = first;
    try {
      return on(target);
    } finally {
      arguments[0] = own;
    }
  }

  public boolean setsPlaceholder() {
    return method.getDeclaringClass() == PreparedStatement.class
        && method.getName().startsWith("set");
  }

  /** A type handler may use one buffer or calendar for all its values. */
  public void copyArguments() {
    for (int i = 1; i < arguments.length; i++) {
      arguments[i] = copy(arguments[i]);
    }
  }

  /** A stand-in that can be cast to a driver's own interfaces, as the connection itself can. */
  public static Connection proxyOf(Connection connection, InvocationHandler handler) {
    Set<Class<?>> interfaces = new LinkedHashSet<>(List.of(Connection.class));
    for (Class<?> type = connection.getClass(); type != null; type = type.getSuperclass()) {
      Stream.of(type.getInterfaces())
          .filter(each -> Modifier.isPublic(each.getModifiers()))
          .forEach(interfaces::add);
    }
    return (Connection)
        Proxy.newProxyInstance(
            connection.getClass().getClassLoader(), interfaces.toArray(Class<?>[]::new), handler);
  }

  public static <T> T proxy(Class<T> type, InvocationHandler handler) {
    return type.cast(
        Proxy.newProxyInstance(JdbcCall.class.getClassLoader(), new Class<?>[] {type}, handler));
  }

  @SuppressWarnings("JavaUtilDate") // JDBC's own times extend it.
  private static @Nullable Object copy(@Nullable Object value) {
    if (value instanceof byte[] binary) {
      return binary.clone();
    }
    if (value instanceof Date date) {
      return date.clone();
    }
    return value instanceof Calendar calendar ? calendar.clone() : value;
  }
}
