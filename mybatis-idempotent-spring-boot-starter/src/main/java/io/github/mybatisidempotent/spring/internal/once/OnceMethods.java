package io.github.mybatisidempotent.spring.internal.once;

import io.github.mybatisidempotent.spring.ResultCodecs;
import io.github.mybatisidempotent.spring.internal.advice.AnnotatedMethods;
import io.github.mybatisidempotent.spring.internal.advice.BeanTypes;
import io.github.mybatisidempotent.spring.internal.tables.KeyTables;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.ibatis.session.Configuration;
import org.springframework.aop.SpringProxy;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.function.SingletonSupplier;

/** Finds the methods that have {@code @Idempotent}, and stops start-up if one could not act. */
final class OnceMethods extends AnnotatedMethods<OnceMethods.OnceMethod> {
  /** One annotated method, ready to be called. */
  record OnceMethod(OnceRules rules, Exchange exchange, KeyStore store) {}

  private final ConfigurableListableBeanFactory beans;
  private final Supplier<ResultCodecs> codecs;
  private final Set<Class<?>> types = ConcurrentHashMap.newKeySet();

  OnceMethods(ConfigurableListableBeanFactory beans) {
    this.beans = beans;
    this.codecs =
        SingletonSupplier.of(
            () -> beans.getBeanProvider(ResultCodecs.class).getIfAvailable(ResultCodecs::json));
  }

  /** Call once all singletons exist, so that migrations have run. */
  void checkAll() {
    BeanTypes.declared(beans).values().forEach(getClassFilter()::matches);
    Map<Configuration, List<OnceMethod>> byStore = new LinkedHashMap<>();
    ScopeTypes scopes = new ScopeTypes();
    for (Class<?> type : List.copyOf(types)) {
      for (Method method : in(type)) {
        OnceMethod resolved = resolve(method, type);
        scopes.add(resolved.rules, type, resolved.store.configuration());
        byStore
            .computeIfAbsent(resolved.store.configuration(), unused -> new ArrayList<>())
            .add(resolved);
      }
    }
    byStore.forEach(this::requireTables);
  }

  @Override
  protected boolean isAnnotated(Method method) {
    return OnceRules.isAnnotated(method);
  }

  @Override
  protected String annotationOn(Method method) {
    return "@Idempotent";
  }

  @Override
  protected void check(Class<?> type, List<Method> annotated) {
    for (Method method : annotated) {
      refuseLifecycleCallback(method, type);
      OnceRules rules = OnceRules.read(method, beans);
      if (rules.isHandler()) {
        HandlerCheck.check(rules.name(), method, type);
      }
      // A JDK proxy lacks its target's annotations, and the target's class is checked too.
      if (!SpringProxy.class.isAssignableFrom(type)) {
        types.add(type);
      }
    }
    refuseSelfCalls(annotated, type);
  }

  /** A call may come before the end of start-up, or from a bean whose type was not known then. */
  @Override
  protected OnceMethod read(Method called, Class<?> type) {
    OnceMethod method = resolve(called, type);
    if (method.exchange.codec() != null) {
      beans.getBean(KeyTables.class).addResultColumns(method.store.configuration());
    }
    return method;
  }

  private OnceMethod resolve(Method called, Class<?> type) {
    OnceRules rules = OnceRules.read(AopUtils.getMostSpecificMethod(called, type), beans);
    return new OnceMethod(
        rules,
        rules.isHandler() ? HandlerExchange.of(rules) : ServiceExchange.of(rules, type, codecs),
        KeyStore.of(rules.name(), called, type, beans));
  }

  private void requireTables(Configuration configuration, List<OnceMethod> methods) {
    beans
        .getBean(KeyTables.class)
        .require(
            configuration,
            names(methods.stream()),
            names(methods.stream().filter(method -> method.exchange.codec() != null)));
  }

  private static List<String> names(Stream<OnceMethod> methods) {
    return methods.map(method -> method.rules.name()).distinct().sorted().toList();
  }
}
