package io.github.mybatisidempotent.spring.internal.setup;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.stream.Stream;
import org.apache.ibatis.session.SqlSessionFactory;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.NoSuchBeanDefinitionException;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.type.AnnotatedTypeMetadata;

/**
 * Whether one {@link SqlSessionFactory} would be injected. Spring Boot 3.4's own condition for that
 * throws if one of several was registered as a finished object.
 */
final class OneFactory implements Condition {
  @Override
  public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
    ConfigurableListableBeanFactory beans = requireNonNull(context.getBeanFactory());
    List<BeanDefinition> candidates =
        Stream.of(
                BeanFactoryUtils.beanNamesForTypeIncludingAncestors(
                    beans, SqlSessionFactory.class, true, false))
            .map(name -> definition(beans, name))
            .filter(BeanDefinition::isAutowireCandidate)
            .toList();
    return candidates.size() == 1
        || candidates.stream().filter(BeanDefinition::isPrimary).count() == 1;
  }

  private static BeanDefinition definition(ConfigurableListableBeanFactory beans, String name) {
    try {
      return beans.getMergedBeanDefinition(name);
    } catch (NoSuchBeanDefinitionException finishedObject) {
      return new RootBeanDefinition();
    }
  }
}
