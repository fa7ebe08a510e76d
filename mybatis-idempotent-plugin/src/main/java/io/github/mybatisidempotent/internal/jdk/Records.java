package io.github.mybatisidempotent.internal.jdk;

import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Reads records. In a Java 8 build, {@link Class#isRecord} knows only those that were downgraded,
 * but the JVM may be a newer one, and the application may have real ones.
 */
public final class Records {
  private Records() {}

  public static boolean isRecord(Class<?> type) {
    return type.isRecord() || isKnownToTheJvm(type);
  }

  /** False for a downgraded record, which other libraries take for a plain class. */
  public static boolean isKnownToTheJvm(Class<?> type) {
    Class<?> parent = type.getSuperclass();
    return parent != null && parent.getName().equals("java.lang.Record");
  }

  /** In the order of the components. */
  public static List<Method> accessors(Class<?> record) throws ReflectiveOperationException {
    if (record.isRecord()) {
      return Stream.of(record.getRecordComponents()).map(RecordComponent::getAccessor).toList();
    }
    List<Method> accessors = new ArrayList<>();
    for (Object component : (Object[]) call(record, "getRecordComponents")) {
      accessors.add((Method) call(component, "getAccessor"));
    }
    return accessors;
  }

  private static Object call(Object owner, String method) throws ReflectiveOperationException {
    return owner.getClass().getMethod(method).invoke(owner);
  }
}
