package io.github.mybatisidempotent.spring.internal.lock;

import io.github.mybatisidempotent.spring.KeyLocked;
import io.github.mybatisidempotent.spring.internal.advice.AnnotatedMethods;
import io.github.mybatisidempotent.spring.internal.failure.SetupException;
import java.lang.reflect.Method;
import java.util.List;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.util.ClassUtils;

/** Finds the methods that have {@code @KeyLocked} or {@code @RequiresToken}. */
final class LockAndTokenMethods extends AnnotatedMethods<LockAndTokenRules> {
  private static final String REDIS_MODULE =
      "io.github.mybatisidempotent.redis.RedisStoreAutoConfiguration";

  private final ConfigurableListableBeanFactory beans;
  private volatile boolean found;

  LockAndTokenMethods(ConfigurableListableBeanFactory beans) {
    this.beans = beans;
  }

  /** Whether any bean, made or declared, has such a method. */
  boolean exist() {
    return found;
  }

  @Override
  protected boolean isAnnotated(Method method) {
    return LockAndTokenRules.isAnnotated(method);
  }

  @Override
  protected String annotationOn(Method method) {
    return AnnotatedElementUtils.hasAnnotation(method, KeyLocked.class)
        ? "@KeyLocked"
        : "@RequiresToken";
  }

  @Override
  protected LockAndTokenRules read(Method called, Class<?> type) {
    return LockAndTokenRules.read(AopUtils.getMostSpecificMethod(called, type), beans);
  }

  @Override
  protected void check(Class<?> type, List<Method> annotated) {
    for (Method method : annotated) {
      found = true;
      refuseLifecycleCallback(method, type);
      checkStores(LockAndTokenRules.read(method, beans));
    }
    refuseSelfCalls(annotated, type);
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
