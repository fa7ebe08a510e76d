package io.github.mybatisidempotent.internal.jdk;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import org.jspecify.annotations.Nullable;

/** Reflection, with the same reach on every JDK. */
public final class Access {
  /** The platform's loader, whose stub is the application's. Null on Java 8. */
  private static final @Nullable ClassLoader PLATFORM = java.sql.Date.class.getClassLoader();

  private Access() {}

  /** An array of primitives counts too. */
  public static boolean isJdks(Class<?> type) {
    ClassLoader loader = type.getClassLoader();
    return loader == null || loader.equals(PLATFORM);
  }

  /**
   * As {@code trySetAccessible}, whose stub throws for a closed module. The JDK's own internals
   * stay closed also where it would open them, because they differ between its releases.
   */
  public static <M extends AccessibleObject & Member> boolean tryOpen(M member) {
    if (isJdks(member.getDeclaringClass()) && !Modifier.isPublic(member.getModifiers())) {
      return false;
    }
    try {
      member.setAccessible(true);
      return true;
    } catch (RuntimeException closed) {
      return false;
    }
  }

  /** Throws what the method throws, as a proxy that forwards a call has to. */
  public static @Nullable Object invoke(
      Method method, Object target, Object @Nullable ... arguments) throws Throwable {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      throw e.getTargetException();
    }
  }
}
