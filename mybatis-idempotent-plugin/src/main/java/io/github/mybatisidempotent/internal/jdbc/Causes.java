package io.github.mybatisidempotent.internal.jdbc;

import java.lang.reflect.InvocationTargetException;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Looks through wrapped exceptions. */
public final class Causes {
  /** A chain of causes can be a circle. */
  private static final int MAX_DEPTH = 32;

  private Causes() {}

  /** Returns the failure, or its nearest cause, of the given type. */
  public static <T extends Throwable> @Nullable T find(Throwable failure, Class<T> type) {
    Throwable cause = failure;
    for (int depth = 0; cause != null && depth < MAX_DEPTH; depth++) {
      if (type.isInstance(cause)) {
        return type.cast(cause);
      }
      cause = cause.getCause();
    }
    return null;
  }

  /** Returns what the called method threw if that is checked, and otherwise throws it. */
  public static SQLException thrownBy(InvocationTargetException e) {
    if (e.getCause() instanceof Error error) {
      throw error;
    }
    if (e.getCause() instanceof RuntimeException runtime) {
      throw runtime;
    }
    return e.getCause() instanceof SQLException sql ? sql : new SQLException(e.getCause());
  }
}
