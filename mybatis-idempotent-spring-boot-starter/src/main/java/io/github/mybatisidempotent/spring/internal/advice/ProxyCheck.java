package io.github.mybatisidempotent.spring.internal.advice;

import io.github.mybatisidempotent.spring.internal.failure.SetupException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.aopalliance.aop.Advice;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.framework.autoproxy.AbstractAdvisorAutoProxyCreator;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AbstractBeanFactory;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.core.PriorityOrdered;

/** Stops start-up if a bean has annotated methods, and no proxy that acts on them. */
public final class ProxyCheck
    implements BeanPostProcessor,
        PriorityOrdered,
        SmartInitializingSingleton,
        ApplicationListener<ContextRefreshedEvent> {
  /** Each annotation has one advisor outside the transaction and one inside it. */
  private static final int ADVISORS = 2;

  private static final String TOO_EARLY =
      "Have the post-processor or advisor that depends on this bean take it as an ObjectProvider, or with @Lazy."
          + " If the object is registered ready-made, define it with @Bean. An aspect never gets a proxy.";

  private final AnnotatedMethods<?> methods;
  private final ConfigurableListableBeanFactory beans;

  /** Until the end of start-up: all beans that post-processors saw, and the annotated ones bare. */
  private final Set<String> seen = ConcurrentHashMap.newKeySet();

  private final Map<String, Object> annotated = new ConcurrentHashMap<>();
  private volatile boolean started;

  /** Takes the pointcut by name, since a look-up by type would make factory beans too early. */
  public ProxyCheck(String pointcutBean, ConfigurableListableBeanFactory beans) {
    this.methods = beans.getBean(pointcutBean, AnnotatedMethods.class);
    this.beans = beans;
  }

  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    // Spring looks at a proxy's interfaces and not at its target, and leaves advice alone.
    if ((bean instanceof Advised && methods.in(bean.getClass()).isEmpty())
        || bean instanceof Advice) {
      requireProxy(
          name,
          bean,
          "Move the annotated method to an ordinary bean, which is no interceptor and no hand-made proxy.");
    }
    if (!started) {
      if (seen.isEmpty()) {
        refuseEarlierPrototypes();
      }
      seen.add(name);
      if (!methods.in(AopUtils.getTargetClass(bean)).isEmpty()) {
        annotated.put(name, bean);
        // Prototypes and inner beans cannot be looked at later.
        if (!canMakeProxies()) {
          requireProxy(name, bean, TOO_EARLY);
        }
      }
    }
    return bean;
  }

  @Override
  public void afterSingletonsInstantiated() {
    started = true;
    BeanTypes.declared(beans).values().forEach(methods::checkType);
    for (String name : beans.getSingletonNames()) {
      Object bare = annotated.get(name);
      if (bare == null && seen.contains(name)) {
        continue;
      }
      Object bean = exposed(beans, name);
      // Another library's wrapper may hide a proxy that is in order.
      if (bean != null && (bare == null || bean == bare || bean instanceof Advised)) {
        requireProxy(name, bean, TOO_EARLY);
      }
    }
    seen.clear();
    annotated.clear();
  }

  /** A child context inherits the advisors, but not the post-processor that applies them. */
  @Override
  public void onApplicationEvent(ContextRefreshedEvent event) {
    ConfigurableListableBeanFactory child = BeanTypes.childWithout(ProxyCheck.class, event);
    if (child == null) {
      return;
    }
    for (String name : child.getSingletonNames()) {
      Object bean = child.getSingleton(name);
      if (bean != null) {
        requireProxy(
            name,
            bean,
            "Move the bean to the parent context, or enable auto-configuration in its own.");
      }
    }
  }

  /** Only the record that they were injected is left of those made before any post-processor. */
  private void refuseEarlierPrototypes() {
    for (String name : beans.getBeanDefinitionNames()) {
      if (beans.getBeanDefinition(name).isPrototype() && beans.getDependentBeans(name).length > 0) {
        Class<?> type = beans.getType(name, false);
        if (type != null && !methods.in(type).isEmpty()) {
          throw noProxy(name, methods.in(type).get(0), TOO_EARLY);
        }
      }
    }
  }

  /** What other beans are given: the singleton, or the one object that a factory bean makes. */
  private static @Nullable Object exposed(ConfigurableListableBeanFactory beans, String name) {
    Object singleton = beans.getSingleton(name);
    return singleton instanceof FactoryBean<?> factory
            && factory.isSingleton()
            && beans.containsBeanDefinition(name)
        ? beans.getBean(name)
        : singleton;
  }

  private boolean canMakeProxies() {
    return !(beans instanceof AbstractBeanFactory factory)
        || factory.getBeanPostProcessors().stream()
            .anyMatch(AbstractAdvisorAutoProxyCreator.class::isInstance);
  }

  private void requireProxy(String name, Object bean, String fix) {
    List<Method> unguarded = methods.in(AopProxyUtils.ultimateTargetClass(bean));
    if (!unguarded.isEmpty() && !isAdvised(bean) && !BeanTypes.isMock(bean)) {
      throw noProxy(name, unguarded.get(0), fix);
    }
  }

  private SetupException noProxy(String name, Method method, String fix) {
    return new SetupException(
        methods.describe(method)
            + " would do nothing, because Spring did not give the bean '"
            + name
            + "' a proxy for it.",
        fix,
        null);
  }

  private boolean isAdvised(@Nullable Object bean) {
    if (!(bean instanceof Advised proxy)) {
      return false;
    }
    long ours =
        Arrays.stream(proxy.getAdvisors())
            .filter(
                advisor ->
                    advisor instanceof PointcutAdvisor each
                        && methods.getClass().isInstance(each.getPointcut()))
            .count();
    return ours >= ADVISORS
        || BeanTypes.standsForAnotherBean(proxy)
        || isAdvised(AopProxyUtils.getSingletonTarget(proxy));
  }
}
