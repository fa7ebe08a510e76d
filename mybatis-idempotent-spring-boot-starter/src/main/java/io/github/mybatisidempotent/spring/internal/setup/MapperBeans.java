package io.github.mybatisidempotent.spring.internal.setup;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.mybatis.spring.support.SqlSessionDaoSupport;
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
    List<String> wiring = wiring(name);
    if (wiring.isEmpty() || !madeWirings.add(wiring)) {
      return;
    }
    List<String> alike = new ArrayList<>(names());
    alike.removeIf(other -> beans.isCurrentlyInCreation(other) || !wiring(other).equals(wiring));
    if (alike.stream().anyMatch(this::matters)) {
      // One mapper's XML may refer to another's, so all go that would have gone at start-up.
      alike.stream()
          .filter(other -> !beans.getMergedBeanDefinition(other).isLazyInit() || matters(other))
          .forEach(this::make);
    }
  }

  /** Makes the lazy ones that matter. */
  void makeTheRest() {
    names().stream().filter(this::matters).forEach(this::make);
  }

  private List<String> names() {
    return Stream.of(beans.getBeanNamesForType(SqlSessionDaoSupport.class, false, false))
        .filter(BeanFactoryUtils::isFactoryDereference)
        .map(BeanFactoryUtils::transformedBeanName)
        .toList();
  }

  /** Empty for a bean that may need any other, as one from a method does. */
  private List<String> wiring(String name) {
    BeanDefinition bean =
        beans.containsBeanDefinition(name) ? beans.getMergedBeanDefinition(name) : null;
    return bean == null || bean.getFactoryMethodName() != null || bean.getDependsOn() != null
        ? List.of()
        : Stream.of("sqlSessionFactory", "sqlSessionTemplate")
            .map(property -> String.valueOf(bean.getPropertyValues().get(property)))
            .toList();
  }

  private boolean matters(String name) {
    Class<?> mapper = beans.getType(name);
    return mapper != null && (needsAll.getAsBoolean() || MyBatisBeans.isAnnotated(mapper));
  }

  private void make(String name) {
    beans.getBean(BeanFactory.FACTORY_BEAN_PREFIX + name);
  }
}
