package io.github.mybatisidempotent.spring.internal.lock;

import io.github.mybatisidempotent.spring.KeyLocked;
import io.github.mybatisidempotent.spring.internal.advice.AnnotatedMethods;
import io.github.mybatisidempotent.spring.internal.failure.SetupException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Finds the methods that have {@code @KeyLocked} or {@code @RequiresToken}. */
final class LockAndTokenMethods extends AnnotatedMethods<LockAndTokenRules> {
  private static final String REDIS_MODULE =
      "io.github.mybatisidempotent.redis.RedisStoreAutoConfiguration";

  private final ConfigurableListableBeanFactory beans;

  LockAndTokenMethods(ConfigurableListableBeanFactory beans) {
    this.beans = beans;
    setClassFilter(this::check);
  }

  @Override
  public boolean matches(Method method, Class<?> type) {
    return LockAndTokenRules.isAnnotated(AopUtils.getMostSpecificMethod(method, type));
  }

  @Override
  protected LockAndTokenRules read(Method called, Class<?> type) {
    return LockAndTokenRules.read(AopUtils.getMostSpecificMethod(called, type), beans);
  }

  /** Runs as each bean is made, so that a mistake stops start-up. */
  private boolean check(Class<?> type) {
    if (!AnnotationUtils.isCandidateClass(type, KeyLocked.class)) {
      return false;
    }
    Class<?> user = ClassUtils.getUserClass(type);
    List<Method> annotated =
        Arrays.stream(ReflectionUtils.getAllDeclaredMethods(user))
            .filter(method -> !method.isBridge() && LockAndTokenRules.isAnnotated(method))
            .toList();
    for (Method method : annotated) {
      LockAndTokenRules keyed = LockAndTokenRules.read(method, beans);
      checkReachable(keyed.name(), method, user);
      checkStores(keyed);
    }
    return !annotated.isEmpty();
  }

  private static void checkReachable(String name, Method method, Class<?> type) {
    int modifiers = method.getModifiers();
    if (cannotBeProxied(method, type)) {
      throw new SetupException(
          name + " is private, static or final, so no proxy can guard it.",
          "Remove that modifier.",
          null);
    }
    if ((modifiers & (Modifier.PUBLIC | Modifier.PROTECTED)) == 0
        && !method.getDeclaringClass().getPackageName().equals(type.getPackageName())) {
      throw new SetupException(
          name
              + " is package-private and its bean is in another package, so no proxy can guard it.",
          "Make it public or protected.",
          null);
    }
  }

  private void checkStores(LockAndTokenRules method) {
    if (method.token() != null && !has(TokenStore.class)) {
      throw new SetupException(
          method.name() + " has @RequiresToken, and there is no store for tokens.",
          "Add mybatis-idempotent-redis, and do not exclude its auto-configuration.",
          null);
    }
    if (method.lock() != null
        && !has(SharedLocks.class)
        && ClassUtils.isPresent(REDIS_MODULE, beans.getBeanClassLoader())) {
      throw new SetupException(
          method.name()
              + " has @KeyLocked, and mybatis-idempotent-redis is present but not set up, so the lock would cover only this process.",
          "Do not exclude RedisStoreAutoConfiguration, or remove the module.",
          null);
    }
  }

  private boolean has(Class<?> type) {
    return BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, type, true, false).length > 0;
  }
}
