package io.github.mybatisidempotent.spring.internal.lock;

import io.github.mybatisidempotent.spring.internal.advice.OuterAdvisor;
import io.github.mybatisidempotent.spring.internal.advice.ProxyCheck;
import io.github.mybatisidempotent.spring.internal.advice.ProxyRegistrar;
import io.github.mybatisidempotent.spring.internal.transaction.TransactionManagers;
import java.util.Optional;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.Advisor;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.SingletonBeanRegistry;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Role;
import org.springframework.core.PriorityOrdered;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.util.function.SingletonSupplier;

/** The advisors behind {@code @KeyLocked} and {@code @RequiresToken}. */
@Configuration(proxyBeanMethods = false)
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
@Import(ProxyRegistrar.class)
public final class LockBeans {
  private LockBeans() {}

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static LockAndTokenMethods idempotentKeyedMethods(ConfigurableListableBeanFactory beans) {
    return new LockAndTokenMethods(beans);
  }

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static ProxyCheck idempotentKeyedProxyCheck(ConfigurableListableBeanFactory beans) {
    return new ProxyCheck("idempotentKeyedMethods", beans);
  }

  /** The stores are looked up at the first call, because advisors are made before other beans. */
  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static LockHooks idempotentLockHooks(
      ObjectProvider<SharedLocks> shared, ConfigurableListableBeanFactory beans) {
    LockAndTokenMethods methods =
        beans.getBean("idempotentKeyedMethods", LockAndTokenMethods.class);
    Supplier<Optional<SharedLocks>> store =
        SingletonSupplier.of(() -> Optional.ofNullable(shared.getIfAvailable()));
    return new LockHooks(new KeyLocks(() -> store.get().orElse(null), methods::exist), beans);
  }

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static Advisor idempotentKeyedAdvisor(
      LockAndTokenMethods methods, LockHooks hooks, ObjectProvider<TokenStore> tokens) {
    Supplier<TokenStore> store = SingletonSupplier.of(() -> tokens.getObject());
    return new OuterAdvisor(
        OuterAdvisor.Position.LOCK_AND_TOKEN,
        methods,
        new LockAndTokenInterceptor(methods, hooks.locks, store));
  }

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static Advisor idempotentLocalBeginAdvisor(LockHooks hooks) {
    LocalTransactionStarts begins = new LocalTransactionStarts(hooks.locks);
    return new DefaultPointcutAdvisor(begins, begins);
  }

  /** Has the lowest precedence and is registered last, which puts it inside the transaction. */
  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static Advisor idempotentKeyedWorkAdvisor(LockAndTokenMethods methods) {
    return new DefaultPointcutAdvisor(methods, (MethodInterceptor) LockAndTokenInterceptor::inside);
  }

  /** Tells the locks of each transaction that begins. */
  record LockHooks(KeyLocks locks, SingletonBeanRegistry singletons)
      implements BeanPostProcessor, PriorityOrdered, SmartInitializingSingleton {
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
      return bean instanceof PlatformTransactionManager manager
          ? TransactionManagers.withHook(manager, locks)
          : bean;
    }

    /** No post-processor sees a singleton that was registered ready-made, or made before it. */
    @Override
    public void afterSingletonsInstantiated() {
      for (String name : singletons.getSingletonNames()) {
        if (singletons.getSingleton(name) instanceof PlatformTransactionManager manager) {
          TransactionManagers.withHook(manager, locks);
        }
      }
    }

    @Override
    public int getOrder() {
      return LOWEST_PRECEDENCE;
    }
  }
}
