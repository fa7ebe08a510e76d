package io.github.mybatisidempotent.spring.internal.setup;

import io.github.mybatisidempotent.VersionGuarded;
import io.github.mybatisidempotent.spring.internal.failure.SetupException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.ibatis.session.SqlSessionFactory;
import org.jspecify.annotations.Nullable;
import org.mybatis.spring.SqlSessionTemplate;
import org.mybatis.spring.support.SqlSessionDaoSupport;
import org.springframework.beans.factory.BeanCreationException;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.BeanReference;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;

/**
 * Makes mappers before Spring would. MyBatis does not know a mapper until its bean is made, and
 * until then its annotations guard no table.
 */
final class MapperBeans {
  private static final List<String> LIBRARIES = List.of("org.mybatis.", "tk.mybatis.");

  /** Spring Boot's own, which needs only the factory. */
  private static final String USUAL_TEMPLATE = "sqlSessionTemplate";

  /** {@code needs} has the names of a factory or a template, and is empty if they are autowired. */
  private record Wiring(String beanClass, List<String> needs) {}

  private final ConfigurableListableBeanFactory beans;
  private final BooleanSupplier needsAll;
  private final Set<Wiring> madeWirings = ConcurrentHashMap.newKeySet();

  /** {@code needsAll} says that any mapper may have a versioned entity or an exempt statement. */
  MapperBeans(ConfigurableListableBeanFactory beans, BooleanSupplier needsAll) {
    this.beans = beans;
    this.needsAll = needsAll;
  }

  /**
   * Call when a mapper's factory bean has been made, before another bean can write through it. It
   * makes those that need no bean that is yet to be made, since they close no cycle.
   */
  void makeThoseLike(String name) {
    Wiring made = wiring(name);
    if (made == null || !madeWirings.add(made)) {
      return;
    }
    Map<Wiring, Boolean> ready = new HashMap<>();
    List<String> alike = new ArrayList<>();
    for (String other : names()) {
      Wiring wiring = beans.isCurrentlyInCreation(other) ? null : wiring(other);
      if (wiring != null && ready.computeIfAbsent(wiring, unused -> isReady(wiring, made))) {
        alike.add(other);
      }
    }
    if (alike.stream().anyMatch(this::matters)) {
      // One mapper's XML may refer to another's, so all go that would have gone at start-up.
      alike.stream().filter(other -> isEager(other) || matters(other)).forEach(this::make);
    }
  }

  /** Makes the lazy and the scoped ones that matter. */
  void makeTheRest() {
    names().stream().filter(this::matters).forEach(this::make);
  }

  /** For a guarded table, any statement may be a reason to refuse its checks. */
  void makeAll() {
    for (String name : names()) {
      try {
        make(name);
      } catch (BeanCreationException unusable) {
        // It is lazy, and writes nothing unless it can be made later.
      }
    }
  }

  private List<String> names() {
    return Stream.of(beans.getBeanNamesForType(SqlSessionDaoSupport.class, true, false))
        .filter(BeanFactoryUtils::isFactoryDereference)
        .map(BeanFactoryUtils::transformedBeanName)
        .toList();
  }

  /** Null for a bean that may need any other, as one from a method does. */
  private @Nullable Wiring wiring(String name) {
    BeanDefinition bean = definition(name);
    if (bean == null || bean.getFactoryMethodName() != null || bean.getDependsOn() != null) {
      return null;
    }
    return new Wiring(
        String.valueOf(bean.getBeanClassName()),
        Stream.of("sqlSessionFactory", "sqlSessionTemplate")
            .map(bean.getPropertyValues()::get)
            .filter(Objects::nonNull)
            .map(value -> value instanceof BeanReference other ? other.getBeanName() : "")
            .toList());
  }

  /** A class of the application's own may have any bean injected. */
  private boolean isReady(Wiring wiring, Wiring made) {
    if (!wiring.beanClass.equals(made.beanClass)
        && LIBRARIES.stream().noneMatch(wiring.beanClass::startsWith)) {
      return false;
    }
    Stream<String> needs =
        !wiring.needs.isEmpty()
            ? wiring.needs.stream()
            : Stream.of(SqlSessionFactory.class, SqlSessionTemplate.class)
                .flatMap(type -> Stream.of(beans.getBeanNamesForType(type, true, false)));
    return wiring.needs.equals(made.needs)
        || needs.allMatch(
            name -> name.isEmpty() || beans.containsSingleton(name) || isReadyTemplate(name));
  }

  /** One that its configuration can make from the factories that are there. */
  private boolean isReadyTemplate(String name) {
    BeanDefinition bean = definition(name);
    return bean != null
        && bean.getDependsOn() == null
        && !beans.isCurrentlyInCreation(name)
        && (name.equals(USUAL_TEMPLATE)
            || bean.getFactoryBeanName() == null
            || beans.containsSingleton(bean.getFactoryBeanName()))
        && List.of(beans.getBeanNamesForType(SqlSessionTemplate.class, true, false)).contains(name)
        && hasItsArguments(bean)
        && Stream.of(beans.getBeanNamesForType(SqlSessionFactory.class, true, false))
            .allMatch(beans::containsSingleton);
  }

  private boolean hasItsArguments(BeanDefinition bean) {
    Method maker = bean instanceof RootBeanDefinition root ? root.getResolvedFactoryMethod() : null;
    return maker == null
        || Stream.of(maker.getParameterTypes())
            .map(type -> beans.getBeanNamesForType(type, true, false))
            .allMatch(
                names -> names.length > 0 && Stream.of(names).allMatch(beans::containsSingleton));
  }

  private @Nullable BeanDefinition definition(String name) {
    return beans.containsBeanDefinition(name) ? beans.getMergedBeanDefinition(name) : null;
  }

  private boolean isEager(String name) {
    BeanDefinition bean = beans.getMergedBeanDefinition(name);
    return bean.isSingleton() && !bean.isLazyInit();
  }

  private boolean matters(String name) {
    Class<?> mapper = beans.getType(name);
    return mapper != null && (needsAll.getAsBoolean() || MyBatisBeans.isAnnotated(mapper));
  }

  private void make(String name) {
    BeanDefinition bean = definition(name);
    if (bean == null || bean.isSingleton() || bean.isPrototype()) {
      beans.getBean(BeanFactory.FACTORY_BEAN_PREFIX + name);
      return;
    }
    // Its scope need not be active, so a copy with none is made in a factory of its own.
    RootBeanDefinition unscoped = ((RootBeanDefinition) bean).cloneBeanDefinition();
    unscoped.setScope(BeanDefinition.SCOPE_PROTOTYPE);
    DefaultListableBeanFactory aside = new DefaultListableBeanFactory(beans);
    aside.copyConfigurationFrom(beans);
    aside.registerBeanDefinition(name, unscoped);
    try {
      aside.getBean(BeanFactory.FACTORY_BEAN_PREFIX + name);
    } catch (BeanCreationException needsItsScope) {
      Class<?> mapper = beans.getType(name);
      if (mapper != null
          && Stream.of(mapper.getMethods())
              .anyMatch(method -> method.isAnnotationPresent(VersionGuarded.class))) {
        throw new SetupException(
            "The mapper bean '"
                + name
                + "' cannot be made outside its scope, so its tables would not be guarded until its first use.",
            "Make it a singleton.",
            needsItsScope);
      }
    }
  }
}
