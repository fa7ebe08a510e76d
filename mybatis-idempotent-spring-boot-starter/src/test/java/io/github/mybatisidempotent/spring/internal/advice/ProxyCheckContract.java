package io.github.mybatisidempotent.spring.internal.advice;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.Mockito.mock;

import io.github.mybatisidempotent.spring.IdempotentAutoConfiguration;
import io.github.mybatisidempotent.spring.KeyLocked;
import io.github.mybatisidempotent.spring.LockAutoConfiguration;
import io.github.mybatisidempotent.spring.RequiresToken;
import io.github.mybatisidempotent.spring.RetryOnStale;
import io.github.mybatisidempotent.spring.internal.lock.TokenStore;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.NameMatchMethodPointcut;
import org.springframework.beans.BeanUtils;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.BeanDefinitionHolder;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.context.support.SimpleThreadScope;
import org.springframework.core.Ordered;
import org.springframework.core.PriorityOrdered;
import org.springframework.transaction.PlatformTransactionManager;

/** An annotation on a bean's method acts, or start-up stops. */
abstract class ProxyCheckContract {
  /** Tells whether the call came through the annotation's advice. */
  public interface Service {
    boolean run();
  }

  static class Locked implements Service {
    @KeyLocked(key = "1")
    @Override
    public boolean run() {
      return calledThrough("LockAndTokenInterceptor");
    }
  }

  static class WithToken implements Service {
    @RequiresToken(scope = "form", token = "'t'")
    @Override
    public boolean run() {
      return calledThrough("LockAndTokenInterceptor");
    }
  }

  static class Retried implements Service {
    @RetryOnStale
    @Override
    public boolean run() {
      return calledThrough("RetryInterceptor");
    }
  }

  static class Factory implements FactoryBean<Service> {
    private final Supplier<Service> maker;

    Factory(Supplier<Service> maker) {
      this.maker = maker;
    }

    @Override
    public Service getObject() {
      return maker.get();
    }

    @Override
    public Class<?> getObjectType() {
      return Service.class;
    }
  }

  record OrderedProcessor(Service service) implements BeanPostProcessor, Ordered {
    @Override
    public int getOrder() {
      return 0;
    }
  }

  record PriorityProcessor(Service service) implements BeanPostProcessor, PriorityOrdered {
    @Override
    public int getOrder() {
      return 0;
    }
  }

  static class PriorityBeans {
    @Bean
    static PriorityProcessor processor(Service service) {
      return new PriorityProcessor(service);
    }
  }

  record LazyProcessor(ObjectProvider<Service> service) implements BeanPostProcessor, Ordered {
    @Override
    public int getOrder() {
      return 0;
    }
  }

  private final Class<? extends Service> type;

  ProxyCheckContract(Class<? extends Service> type) {
    this.type = type;
  }

  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(
              AutoConfigurations.of(
                  AopAutoConfiguration.class,
                  IdempotentAutoConfiguration.class,
                  LockAutoConfiguration.class))
          .withBean(TokenStore.class, () -> (caller, scope, owner, token) -> () -> {})
          .withBean(PlatformTransactionManager.class, () -> mock(PlatformTransactionManager.class));

  @ParameterizedTest
  @ValueSource(strings = {"singleton", "prototype", "product"})
  void beanThatIsMadeTooEarlyStopsStartUp(String kind) {
    assertRefused(with(kind).withBean(OrderedProcessor.class));
  }

  @ParameterizedTest
  @ValueSource(strings = {"singleton", "prototype", "product"})
  void beanThatIsMadeBeforeAnyPostProcessorStopsStartUp(String kind) {
    assertRefused(with(kind).withUserConfiguration(PriorityBeans.class));
  }

  @Test
  void objectBehindAHandMadeProxyStopsStartUp() {
    assertRefused(with("proxied"));
  }

  @Test
  void readyMadeSingletonStopsStartUp() {
    assertRefused(
        runner.withInitializer(
            context -> context.getBeanFactory().registerSingleton("service", make())));
  }

  @Test
  void beanOfAChildContextStopsThatContext() {
    runner.run(
        parent -> {
          try (GenericApplicationContext child = new GenericApplicationContext(parent)) {
            child.registerBean("service", type);
            assertThatThrownBy(child::refresh)
                .hasMessageContainingAll("'service'", "parent context");
          }
        });
  }

  @ParameterizedTest
  @ValueSource(strings = {"singleton", "lazy", "prototype", "product", "scoped"})
  void everyOtherKindOfBeanIsGuarded(String kind) {
    with(kind)
        .withBean(LazyProcessor.class)
        .run(context -> assertThat(context.getBean("service", Service.class).run()).isTrue());
  }

  @Test
  void beanThatAnAdvisorNeedsIsGuardedOrRefused() {
    with("singleton")
        .withInitializer(
            context ->
                ((GenericApplicationContext) context)
                    .registerBean(
                        Advisor.class,
                        () -> {
                          context.getBean("service");
                          return new DefaultPointcutAdvisor(
                              new NameMatchMethodPointcut(), ExposeInvocationInterceptor.INSTANCE);
                        },
                        definition -> definition.setRole(BeanDefinition.ROLE_INFRASTRUCTURE)))
        .run(
            context -> {
              if (context.getStartupFailure() == null) {
                assertThat(context.getBean(Service.class).run()).isTrue();
              } else {
                assertThat(context).getFailure().hasStackTraceContaining("would do nothing");
              }
            });
  }

  @Test
  void mockNeedsNoProxy() {
    runner
        .withInitializer(
            context -> context.getBeanFactory().registerSingleton("service", mock(type)))
        .run(context -> assertThat(context).hasNotFailed());
  }

  private ApplicationContextRunner with(String kind) {
    return runner.withInitializer(
        context -> {
          GenericApplicationContext beans = (GenericApplicationContext) context;
          RootBeanDefinition definition = new RootBeanDefinition(type);
          switch (kind) {
            case "product" ->
                definition = new RootBeanDefinition(Factory.class, () -> new Factory(this::make));
            case "proxied" ->
                definition =
                    new RootBeanDefinition(
                        Service.class, () -> (Service) new ProxyFactory(make()).getProxy());
            case "lazy" -> definition.setLazyInit(true);
            case "scoped" -> {
              beans.getBeanFactory().registerScope("thread", new SimpleThreadScope());
              definition.setScope("thread");
              definition =
                  (RootBeanDefinition)
                      ScopedProxyUtils.createScopedProxy(
                              new BeanDefinitionHolder(definition, "service"), beans, true)
                          .getBeanDefinition();
            }
            default -> definition.setScope(kind);
          }
          beans.registerBeanDefinition("service", definition);
        });
  }

  private Service make() {
    return BeanUtils.instantiateClass(type);
  }

  private void assertRefused(ApplicationContextRunner application) {
    application.run(
        context ->
            assertThat(context)
                .getFailure()
                .hasStackTraceContaining(type.getSimpleName() + ".run would do nothing")
                .hasStackTraceContaining("'service'"));
  }

  private static boolean calledThrough(String advice) {
    return StackWalker.getInstance()
        .walk(frames -> frames.anyMatch(frame -> frame.getClassName().endsWith(advice)));
  }
}
