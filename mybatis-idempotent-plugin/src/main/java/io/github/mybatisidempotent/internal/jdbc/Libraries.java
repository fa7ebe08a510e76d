package io.github.mybatisidempotent.internal.jdbc;

import org.jspecify.annotations.Nullable;

/** Finds classes of libraries that the application may have, and the plugin does not depend on. */
public final class Libraries {
  private Libraries() {}

  /** The first of the classes that is there, or null. */
  public static @Nullable Class<?> find(String... names) {
    ClassLoader[] loaders = {
      Thread.currentThread().getContextClassLoader(), Libraries.class.getClassLoader()
    };
    for (String name : names) {
      for (ClassLoader loader : loaders) {
        try {
          return Class.forName(name, false, loader);
        } catch (ClassNotFoundException notThere) {
          // On to the next place.
        }
      }
    }
    return null;
  }
}
