package io.github.mybatisidempotent.spring.internal.advice;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.spring.internal.failure.SetupException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.aop.ClassFilter;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.core.KotlinDetector;
import org.springframework.core.MethodClassKey;
import org.springframework.util.ClassUtils;

/** A pointcut that checks its methods, and remembers what each one asks for. */
public abstract class AnnotatedMethods<T> extends StaticMethodMatcherPointcut {
  private static final Set<String> LIFECYCLE = Set.of("PostConstruct", "PreDestroy");

  private final Map<MethodClassKey, T> known = new ConcurrentHashMap<>();
  private final Map<Class<?>, List<Method>> byType = new ConcurrentHashMap<>();
  private final Set<Class<?>> checked = ConcurrentHashMap.newKeySet();

  protected abstract boolean isAnnotated(Method method);

  /** The annotation as a message names it, such as "@KeyLocked". */
  protected abstract String annotationOn(Method method);

  /** Throws for a mistake that shows without a call. The list may be empty. */
  protected abstract void check(Class<?> type, List<Method> annotated);

  protected abstract T read(Method called, Class<?> type);

  /** Spring asks as each bean is made, so a mistake stops start-up. */
  @Override
  public final ClassFilter getClassFilter() {
    return this::checkType;
  }

  @Override
  public final boolean matches(Method method, Class<?> type) {
    return isAnnotated(AopUtils.getMostSpecificMethod(method, type));
  }

  /** The type's annotated methods, inherited ones included. */
  public final List<Method> in(Class<?> type) {
    return byType.computeIfAbsent(
        type, key -> BeanTypes.methods(key).stream().filter(this::isAnnotated).toList());
  }

  /** Such as "@KeyLocked on Shop.pay". */
  public final String describe(Method method) {
    // A JDK proxy's class has no name worth reading.
    Class<?> owner =
        BeanTypes.methods(method.getDeclaringClass()).stream()
            .filter(each -> each.getName().equals(method.getName()))
            .<Class<?>>map(Method::getDeclaringClass)
            .filter(each -> !Proxy.isProxyClass(each))
            .findFirst()
            .orElse(method.getDeclaringClass());
    return annotationOn(method) + " on " + owner.getSimpleName() + "." + method.getName();
  }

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

  /** Returns whether the type has annotated methods, and throws if one of them is wrong. */
  final boolean checkType(Class<?> type) {
    List<Method> annotated = in(type);
    if (!checked.contains(type)) {
      Class<?> user = ClassUtils.getUserClass(type);
      annotated.forEach(method -> checkReachable(method, user));
      check(user, annotated);
      checked.add(type);
    }
    return !annotated.isEmpty();
  }

  private void checkReachable(Method method, Class<?> type) {
    if (AsyncResults.isSuspending(method)) {
      throw new SetupException(
          describe(method)
              + " is on a Kotlin suspending function, whose work may go on after it has returned.",
          "Move the annotation to a function that is not suspending, and call that one.",
          null);
    }
    int modifiers = method.getModifiers();
    // A JDK proxy's methods are all final, and are reached through its interfaces.
    if (!Proxy.isProxyClass(method.getDeclaringClass())
        && (modifiers & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL)) != 0) {
      throw new SetupException(
          describe(method) + " is private, static or final, so no proxy can guard it.",
          KotlinDetector.isKotlinType(method.getDeclaringClass())
              ? "Make it a public, open function of an open class."
              : "Remove that modifier.",
          null);
    }
    if ((modifiers & (Modifier.PUBLIC | Modifier.PROTECTED)) == 0
        && !method.getDeclaringClass().getPackageName().equals(type.getPackageName())) {
      throw new SetupException(
          describe(method)
              + " is package-private and its bean is in another package, so no proxy can guard it.",
          "Make it public or protected.",
          null);
    }
  }

  /** Refuses a class that calls one of these methods on itself. */
  protected final void refuseSelfCalls(List<Method> annotated, Class<?> type) {
    List<SelfCalls.SelfCall> calls = SelfCalls.to(annotated, type);
    if (!calls.isEmpty()) {
      throw new SetupException(
          calls.stream()
              .map(
                  call ->
                      describe(call.called())
                          + " would do nothing when "
                          + call.caller()
                          + " calls it through this, which passes no proxy.")
              .distinct()
              .collect(Collectors.joining("\n")),
          "Call it on another bean, or on this bean injected with @Lazy. If the call needs no guard, move the body to a private method that both call.",
          null);
    }
  }

  /** Refuses a method that Spring itself calls on the bare object. */
  protected final void refuseLifecycleCallback(Method method, Class<?> type) {
    if (Arrays.stream(method.getAnnotations())
            .anyMatch(each -> LIFECYCLE.contains(each.annotationType().getSimpleName()))
        || (InitializingBean.class.isAssignableFrom(type)
            && method.getName().equals("afterPropertiesSet"))) {
      throw new SetupException(
          describe(method)
              + " would do nothing, because Spring calls that method without the bean's proxy.",
          "Move the annotation to a method of another bean, and call that one.",
          null);
    }
  }
}
