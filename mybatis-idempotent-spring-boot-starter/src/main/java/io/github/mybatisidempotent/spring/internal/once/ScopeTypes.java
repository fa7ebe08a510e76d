package io.github.mybatisidempotent.spring.internal.once;

import io.github.mybatisidempotent.InvalidGuardException;
import java.util.HashMap;
import java.util.Map;
import org.apache.ibatis.session.Configuration;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/**
 * Refuses methods that share a scope and not their kind of result. JSON would read the one's result
 * as the other's, with empty fields, and the second method would not run.
 */
final class ScopeTypes {
  private record Scope(Configuration store, String name) {}

  private record Use(String method, String result) {}

  private final Map<Scope, Use> first = new HashMap<>();

  void add(OnceRules rules, Class<?> type, Configuration store) {
    if (!rules.isHandler() && !ServiceExchange.hasResult(rules.method())) {
      return;
    }
    Use use =
        new Use(
            ClassUtils.getQualifiedMethodName(rules.method(), type),
            rules.isHandler() ? "an HTTP answer" : resultOf(rules, type));
    Use other = first.putIfAbsent(new Scope(store, rules.scope()), use);
    if (other != null && !other.result.equals(use.result)) {
      throw new InvalidGuardException(
          String.format(
              "%s stores %s and %s stores %s, both in scope '%s', so each could be given the other's result."
                  + " Give each operation a scope of its own.",
              other.method, other.result, use.method, use.result, rules.scope()));
    }
  }

  private static String resultOf(OnceRules rules, Class<?> type) {
    ResolvableType result = ResolvableType.forMethodReturnType(rules.method(), type);
    return result.toClass().isPrimitive()
        ? ClassUtils.resolvePrimitiveIfNecessary(result.toClass()).getName()
        : result.toString();
  }
}
