package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.internal.transaction.Causes;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.sql.SQLException;
import java.sql.Types;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A call of a JDBC method, kept so that it can be made later. */
final class JdbcCall {
  final Method method;
  final @Nullable Object[] arguments;
  private final boolean setsNull;

  JdbcCall(Method method, @Nullable Object @Nullable [] arguments) {
    this.method = method;
    this.setsNull = method.getName().equals("setNull");
    this.arguments = arguments == null ? new Object[0] : arguments;
  }

  /** The value that a setter binds. */
  @Nullable Object bound() {
    return setsNull ? null : arguments[1];
  }

  /** One NULL of a floating type would make floats of a whole column of exact numbers. */
  boolean setsFloatingType() {
    return arguments[setsNull ? 1 : arguments.length - 1] instanceof Integer code
        && (code == Types.FLOAT || code == Types.REAL || code == Types.DOUBLE);
  }

  /** For two setters of one placeholder. */
  boolean isSameAs(JdbcCall other) {
    return method.equals(other.method) && Arrays.deepEquals(arguments, other.arguments);
  }

  @Nullable Object on(Object target) throws SQLException {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      throw Causes.thrownBy(e);
    } catch (IllegalAccessException e) {
      throw new LinkageError("JDBC's methods are public", e);
    }
  }

  /** Makes the call with another first argument: a setter's index, or the SQL to prepare. */
  @Nullable Object on(Object target, Object first) throws SQLException {
    Object own = arguments[0];
    arguments[0] = first;
    try {
      return on(target);
    } finally {
      arguments[0] = own;
    }
  }
}
