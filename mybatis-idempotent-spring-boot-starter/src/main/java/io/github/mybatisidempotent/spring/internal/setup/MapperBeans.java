package io.github.mybatisidempotent.spring.internal.setup;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.ibatis.session.SqlSessionFactory;
import org.mybatis.spring.support.SqlSessionDaoSupport;
import org.springframework.beans.factory.BeanCreationException;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * Makes mappers before Spring would. MyBatis does not know a mapper until its bean is made, and
 * until then its annotations guard no table.
 */
final class MapperBeans {
  private final ConfigurableListableBeanFactory beans;
  private final BooleanSupplier needsAll;
  private final Set<List<String>> madeWirings = ConcurrentHashMap.newKeySet();

  /** {@code needsAll} says that any mapper may have a versioned entity or an exempt statement. */
  MapperBeans(ConfigurableListableBeanFactory beans, BooleanSupplier needsAll) {
    this.beans = beans;
    this.needsAll = needsAll;
  }

  /**
   * Call when a mapper's factory bean has been made, before another bean can write through it.
   * Those that are wired like it need no bean that it did not need, so they close no cycle.
   */
  void makeThoseLike(String name) {
    boolean oneFactory =
        beans.getBeanNamesForType(SqlSessionFactory.class, true, false).length == 1;
    List<String> wiring = wiring(name, oneFactory);
    if (wiring.isEmpty() || !madeWirings.add(wiring)) {
      return;
    }
    List<String> alike = new ArrayList<>(names());
    alike.removeIf(
        other ->
            !isSingleton(other)
                || beans.isCurrentlyInCreation(other)
                || !wiring(other, oneFactory).equals(wiring));
    if (alike.stream().anyMatch(this::matters)) {
      // One mapper's XML may refer to another's, so all go that would have gone at start-up.
      alike.stream()
          .filter(other -> !beans.getMergedBeanDefinition(other).isLazyInit() || matters(other))
          .forEach(this::make);
    }
  }

  /** Makes the lazy and the scoped ones that matter. */
  void makeTheRest() {
    for (String name : names()) {
      if (matters(name)) {
        if (isSingleton(name)) {
          make(name);
        } else {
          tryToMake(name);
        }
      }
    }
  }

  /** For a guarded table, any statement may be a reason to refuse its checks. */
  void makeAll() {
    names().forEach(this::tryToMake);
  }

  private List<String> names() {
    return Stream.of(beans.getBeanNamesForType(SqlSessionDaoSupport.class, true, false))
        .filter(BeanFactoryUtils::isFactoryDereference)
        .map(BeanFactoryUtils::transformedBeanName)
        .toList();
  }

  /** Empty for a bean that may need any other, as one from a method does. */
  private List<String> wiring(String name, boolean oneFactory) {
    BeanDefinition bean =
        beans.containsBeanDefinition(name) ? beans.getMergedBeanDefinition(name) : null;
    if (bean == null || bean.getFactoryMethodName() != null || bean.getDependsOn() != null) {
      return List.of();
    }
    // With one factory, it is the same whether a scan names it or has it autowired.
    return Stream.concat(
            Stream.of(String.valueOf(bean.getBeanClassName())),
            Stream.of("sqlSessionFactory", "sqlSessionTemplate")
                .filter(property -> !oneFactory)
                .map(property -> String.valueOf(bean.getPropertyValues().get(property))))
        .toList();
  }

  /** Asking the bean factory would make the bean. */
  private boolean isSingleton(String name) {
    return !beans.containsBeanDefinition(name) || beans.getMergedBeanDefinition(name).isSingleton();
  }

  private boolean matters(String name) {
    Class<?> mapper = beans.getType(name);
    return mapper != null && (needsAll.getAsBoolean() || MyBatisBeans.isAnnotated(mapper));
  }

  private void tryToMake(String name) {
    try {
      make(name);
    } catch (BeanCreationException notNow) {
      // Its scope is not active, or nothing uses it. MyBatis learns of it if it is ever made.
    }
  }

  private void make(String name) {
    beans.getBean(BeanFactory.FACTORY_BEAN_PREFIX + name);
  }
}
