package io.github.mybatisidempotent.internal.mybatis;

import io.github.mybatisidempotent.InvalidGuardException;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/**
 * Names statements, and looks them up without making MyBatis finish those that it is still reading.
 */
public final class StatementIds {
  private StatementIds() {}

  /** The statement that is registered under the id, or null. */
  public static @Nullable MappedStatement find(Configuration configuration, String id) {
    return configuration.hasStatement(id, false)
        ? configuration.getMappedStatement(id, false)
        : null;
  }

  /** Whether it has this id, or is a copy that a plugin has made under a longer one. */
  public static boolean isOrCopies(
      MappedStatement statement, String id, Configuration configuration) {
    String own = statement.getId();
    return own.equals(id) || (own.startsWith(id) && !configuration.hasStatement(own, false));
  }

  /** As messages name a method: the mapper without its package, and the method. */
  public static String nameOf(String id) {
    return id.substring(
        Math.max(id.lastIndexOf('$'), id.lastIndexOf('.', id.lastIndexOf('.') - 1)) + 1);
  }

  /** The problem, as a refusal of the method that has this {@linkplain #nameOf name}. */
  public static InvalidGuardException refusal(String name, RuntimeException problem) {
    return new InvalidGuardException(name + ": " + problem.getMessage(), problem.getCause());
  }
}
