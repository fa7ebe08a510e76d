package io.github.mybatisidempotent.internal.shard;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.jdbc.Causes;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One of ShardingSphere's objects, used by reflection. A member that is missing is a refusal. */
record Reflected(Object value) {
  private interface Access {
    @Nullable Object get() throws ReflectiveOperationException;
  }

  /** Calls the method of this name that takes this many arguments. Void gives this object. */
  Reflected call(String name, Object... arguments) throws SQLException {
    return reflect(
        () -> {
          for (Class<?> type = value.getClass(); type != null; type = type.getSuperclass()) {
            for (Method method : type.getDeclaredMethods()) {
              if (method.getName().equals(name) && method.getParameterCount() == arguments.length) {
                method.setAccessible(true);
                return method.invoke(value, arguments);
              }
            }
          }
          throw new NoSuchMethodException(value.getClass().getName() + "." + name);
        });
  }

  /** Calls a chain of getters. */
  Reflected get(String... properties) throws SQLException {
    Reflected current = this;
    for (String property : properties) {
      current = current.call("get" + property);
    }
    return current;
  }

  Reflected field(String name) throws SQLException {
    return reflect(
        () -> {
          Field field = value.getClass().getDeclaredField(name);
          field.setAccessible(true);
          return field.get(value);
        });
  }

  /** Makes an object of a class that comes with this one's. */
  Reflected create(String type, Object... arguments) throws SQLException {
    return reflect(
        () -> {
          for (Constructor<?> constructor : load(type).getConstructors()) {
            if (constructor.getParameterCount() == arguments.length) {
              return constructor.newInstance(arguments);
            }
          }
          throw new NoSuchMethodException(type);
        });
  }

  Reflected constant(String type, String name) throws SQLException {
    return reflect(() -> load(type).getField(name).get(null));
  }

  /** Goes through a pool's or a logger's wrapper, to the object of a class that comes with this. */
  Reflected unwrap(Statement statement, String type) throws SQLException {
    return new Reflected(statement.unwrap((Class<?>) reflect(() -> load(type)).value));
  }

  /** The elements of a collection, or the values of a map. */
  List<Reflected> elements() {
    Collection<?> all = value instanceof Map<?, ?> map ? map.values() : (Collection<?>) value;
    return all.stream().map(Reflected::new).toList();
  }

  String text() {
    return (String) value;
  }

  private Class<?> load(String type) throws ClassNotFoundException {
    return Class.forName(type, true, value.getClass().getClassLoader());
  }

  private Reflected reflect(Access access) throws SQLException {
    try {
      Object result = access.get();
      return result == null ? this : new Reflected(result);
    } catch (InvocationTargetException e) {
      throw Causes.thrownBy(e);
    } catch (ReflectiveOperationException | IllegalArgumentException e) {
      throw new InvalidGuardException(
          "This release of ShardingSphere does not tell the plugin where statements go. Use ShardingSphere-JDBC 5.5.2.",
          e);
    }
  }
}
