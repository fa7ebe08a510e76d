package io.github.mybatisidempotent.spring.internal.advice;

import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.target.AbstractBeanFactoryBasedTargetSource;
import org.springframework.beans.factory.CannotLoadBeanClassException;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Reflection on the application's beans, for the checks at start-up. */
public final class BeanTypes {
  private static final String MOCKITO = "org.mockito.Mockito";

  private BeanTypes() {}

  /** The class, its superclasses and all their interfaces, without the JDK's. */
  public static Set<Class<?>> hierarchy(Class<?> type) {
    Set<Class<?>> all = new LinkedHashSet<>();
    if (!type.getName().startsWith("java.")) {
      all.add(type);
      Stream.concat(Stream.ofNullable(type.getSuperclass()), Arrays.stream(type.getInterfaces()))
          .forEach(parent -> all.addAll(hierarchy(parent)));
    }
    return all;
  }

  /** The methods of the whole hierarchy, without those that a compiler has added. */
  public static List<Method> methods(Class<?> type) {
    List<Method> methods = new ArrayList<>();
    for (Class<?> each : hierarchy(ClassUtils.getUserClass(type))) {
      try {
        Arrays.stream(each.getDeclaredMethods())
            .filter(method -> !method.isSynthetic())
            .forEach(methods::add);
      } catch (NoClassDefFoundError expected) {
        // A library's class with an optional dependency. Spring could not read its annotations
        // either.
      }
    }
    return methods;
  }

  /** Those of a method or a class, with those of all that it overrides or extends. */
  public static MergedAnnotations annotations(AnnotatedElement element) {
    return MergedAnnotations.from(element, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY);
  }

  /** The type that each bean definition declares, by name. It makes no bean. */
  public static Map<String, Class<?>> declared(ConfigurableListableBeanFactory beans) {
    Map<String, Class<?>> types = new LinkedHashMap<>();
    for (String name : beans.getBeanDefinitionNames()) {
      try {
        Class<?> type =
            beans.getBeanDefinition(name).isAbstract() ? null : beans.getType(name, false);
        if (type != null) {
          types.put(name, type);
        }
      } catch (CannotLoadBeanClassException expected) {
        // A lazy bean that can never be made.
      }
    }
    return types;
  }

  /** A Mockito mock does no work, so there is nothing in it to protect. */
  public static boolean isMock(Object bean) {
    ClassLoader loader = bean.getClass().getClassLoader();
    if (!ClassUtils.isPresent(MOCKITO, loader)) {
      return false;
    }
    Method describe =
        ClassUtils.getMethod(
            ClassUtils.resolveClassName(MOCKITO, loader), "mockingDetails", Object.class);
    Method isMock = ClassUtils.getMethod(describe.getReturnType(), "isMock");
    return Boolean.TRUE.equals(
        ReflectionUtils.invokeMethod(isMock, ReflectionUtils.invokeMethod(describe, null, bean)));
  }

  /** Whether the proxy hands each call to another bean, as a scoped proxy does. */
  public static boolean standsForAnotherBean(Advised proxy) {
    return proxy.getTargetSource() instanceof AbstractBeanFactoryBasedTargetSource;
  }

  /** The bean factory of a child context that lacks a bean of this type, or else null. */
  public static @Nullable ConfigurableListableBeanFactory childWithout(
      Class<?> check, ContextRefreshedEvent event) {
    return event.getApplicationContext() instanceof ConfigurableApplicationContext context
            && context.getBeanNamesForType(check, false, false).length == 0
        ? context.getBeanFactory()
        : null;
  }
}
