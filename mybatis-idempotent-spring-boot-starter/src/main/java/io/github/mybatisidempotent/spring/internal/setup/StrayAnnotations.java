package io.github.mybatisidempotent.spring.internal.setup;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.spring.internal.advice.BeanTypes;
import io.github.mybatisidempotent.spring.internal.failure.SetupException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/**
 * Refuses the plugin's annotations on a bean that is no mapper, where they would protect nothing.
 */
final class StrayAnnotations {
  private static final String PLUGIN_PACKAGE = IdempotentInterceptor.class.getPackageName();

  /** Whether some configuration has a mapper of this interface, or of one that extends it. */
  private final Predicate<Class<?>> isMapper;

  private final Map<Class<?>, List<Method>> annotated = new ConcurrentHashMap<>();

  /** Until all mappers are known, no interface can be judged. */
  private final Set<Class<?>> waiting = ConcurrentHashMap.newKeySet();

  private volatile boolean mappersKnown;

  StrayAnnotations(Predicate<Class<?>> isMapper) {
    this.isMapper = isMapper;
  }

  void checkBean(Object bean) {
    if (bean instanceof Advised proxy) {
      Object target = AopProxyUtils.getSingletonTarget(proxy);
      if (target != null) {
        checkBean(target);
      }
      if (BeanTypes.standsForAnotherBean(proxy)
          || (target != null && !Proxy.isProxyClass(bean.getClass()))) {
        return;
      }
    }
    if (hasAnnotations(bean.getClass()) && !BeanTypes.isMock(bean)) {
      checkClass(bean.getClass());
    }
  }

  void checkClass(Class<?> type) {
    if (mappersKnown) {
      judge(ClassUtils.getUserClass(type));
    } else {
      waiting.add(type);
    }
  }

  boolean hasAnnotations(Class<?> type) {
    return !annotatedMethods(type).isEmpty();
  }

  /** Judges what has waited, and from now on each bean as it is made. */
  void mappersAreKnown() {
    mappersKnown = true;
    waiting.forEach(this::checkClass);
    waiting.clear();
  }

  private void judge(Class<?> type) {
    List<Method> methods = annotatedMethods(type);
    Map<Boolean, List<Method>> ofMapper =
        methods.stream()
            .collect(
                Collectors.partitioningBy(
                    method -> reachesMapper(type, method.getDeclaringClass())));
    for (Method method : requireNonNull(ofMapper.get(false))) {
      // A decorator may repeat the annotation of the method that it passes on.
      if (method.getDeclaringClass().isInterface()
          || requireNonNull(ofMapper.get(true)).stream()
              .noneMatch(other -> other.getName().equals(method.getName()))) {
        throw new SetupException(
            method.getDeclaringClass().getSimpleName()
                + "."
                + method.getName()
                + " has an annotation that works only on the methods of a MyBatis mapper, and "
                + (Proxy.isProxyClass(type)
                    ? "the proxy that implements it"
                    : ClassUtils.getShortName(type))
                + " is none.",
            "Move it to the mapper's method, or claim a key for the whole method with DedupKeys.",
            null);
      }
    }
  }

  /** A class that implements a mapper's interface has to hold something to pass its calls on to. */
  private boolean reachesMapper(Class<?> type, Class<?> declaring) {
    return declaring.isInterface()
        && (Proxy.isProxyClass(type)
            || BeanTypes.hierarchy(type).stream()
                .flatMap(each -> Arrays.stream(each.getDeclaredFields()))
                .anyMatch(field -> leadsTo(ResolvableType.forField(field, type), declaring)))
        && isMapper.test(declaring);
  }

  private static boolean leadsTo(ResolvableType field, Class<?> mapper) {
    return Stream.of(field, field.getGeneric())
        .map(ResolvableType::toClass)
        .anyMatch(
            held ->
                mapper.isAssignableFrom(held)
                    || SqlSession.class.isAssignableFrom(held)
                    || SqlSessionFactory.class.isAssignableFrom(held));
  }

  private List<Method> annotatedMethods(Class<?> type) {
    return annotated.computeIfAbsent(
        type,
        key -> BeanTypes.methods(key).stream().filter(StrayAnnotations::isAnnotated).toList());
  }

  private static boolean isAnnotated(Method method) {
    return Stream.concat(
            Arrays.stream(method.getAnnotations()),
            Arrays.stream(method.getParameterAnnotations()).flatMap(Arrays::stream))
        .anyMatch(
            annotation -> annotation.annotationType().getPackageName().equals(PLUGIN_PACKAGE));
  }
}
