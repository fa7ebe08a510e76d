package io.github.mybatisidempotent.spring.internal.advice;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.core.MethodClassKey;

/** A pointcut that remembers what each of its methods asks for. */
public abstract class AnnotatedMethods<T> extends StaticMethodMatcherPointcut {
  private final Map<MethodClassKey, T> known = new ConcurrentHashMap<>();

  protected abstract T read(Method called, Class<?> type);

  public final T of(MethodInvocation call) {
    Class<?> type = AopUtils.getTargetClass(requireNonNull(call.getThis()));
    MethodClassKey key = new MethodClassKey(call.getMethod(), type);
    T asked = known.get(key);
    // Not computeIfAbsent: reading may make beans, which may call annotated methods.
    if (asked == null) {
      asked = read(call.getMethod(), type);
      known.put(key, asked);
    }
    return asked;
  }

  /** A JDK proxy's methods are all final, and are reached through its interfaces. */
  protected static boolean cannotBeProxied(Method method, Class<?> type) {
    return !Proxy.isProxyClass(type)
        && (method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL)) != 0;
  }
}
