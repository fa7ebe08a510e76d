package io.github.mybatisidempotent.spring.internal.transaction;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.springframework.cglib.core.SpringNamingPolicy;
import org.springframework.cglib.proxy.Callback;
import org.springframework.cglib.proxy.CallbackFilter;
import org.springframework.cglib.proxy.Enhancer;
import org.springframework.cglib.proxy.Factory;
import org.springframework.cglib.proxy.MethodInterceptor;
import org.springframework.cglib.proxy.MethodProxy;
import org.springframework.cglib.proxy.NoOp;
import org.springframework.objenesis.SpringObjenesis;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.util.ReflectionUtils;

/**
 * Hooks for Spring before 6.1, whose managers have no listeners. The manager is copied into a
 * subclass that overrides two of its steps. A proxy will not do: the public methods are final, and
 * applications inject a manager by its class.
 */
final class SubclassHooks implements MethodInterceptor {
  private static final String COMMIT = "doCommit";
  private static final Set<String> STEPS = Set.of("prepareSynchronization", COMMIT);

  /** One instance, so that CGLIB makes one subclass for each class. */
  private static final CallbackFilter STEPS_ONLY = method -> isStep(method) ? 0 : 1;

  private final List<TransactionHook> hooks = new CopyOnWriteArrayList<>();

  private SubclassHooks() {}

  /**
   * A manager that can have no subclass stays as it is, and is followed like one that is no bean.
   */
  static PlatformTransactionManager add(PlatformTransactionManager manager, TransactionHook hook) {
    SubclassHooks hooked = in(manager);
    if (hooked != null) {
      hooked.hooks.add(hook);
      return manager;
    }
    return canExtend(manager) ? add(copy(manager), hook) : manager;
  }

  static List<TransactionHook> of(PlatformTransactionManager manager) {
    SubclassHooks hooked = in(manager);
    return hooked == null ? List.of() : hooked.hooks;
  }

  @Override
  public @Nullable Object intercept(
      Object manager, Method method, Object[] arguments, MethodProxy step) throws Throwable {
    DefaultTransactionStatus status = (DefaultTransactionStatus) arguments[0];
    if (method.getName().equals(COMMIT)) {
      hooks.forEach(TransactionHook::beforeCommit);
      step.invokeSuper(manager, arguments);
    } else {
      step.invokeSuper(manager, arguments);
      if (status.isNewTransaction()) {
        hooks.forEach(hook -> hook.afterBegin(status));
      }
    }
    return null;
  }

  private static @Nullable SubclassHooks in(PlatformTransactionManager manager) {
    return manager instanceof Factory subclass
            && subclass.getCallback(0) instanceof SubclassHooks hooked
        ? hooked
        : null;
  }

  private static boolean isStep(Method method) {
    return STEPS.contains(method.getName())
        && method.getParameterCount() > 0
        && method.getParameterTypes()[0] == DefaultTransactionStatus.class;
  }

  private static boolean canExtend(PlatformTransactionManager manager) {
    Class<?> type = manager.getClass();
    return manager instanceof AbstractPlatformTransactionManager
        && !(manager instanceof Factory)
        && !Modifier.isFinal(type.getModifiers())
        && !type.isSealed()
        && !Arrays.stream(type.getDeclaredConstructors())
            .allMatch(constructor -> Modifier.isPrivate(constructor.getModifiers()))
        && Arrays.stream(ReflectionUtils.getAllDeclaredMethods(type))
            .noneMatch(method -> isStep(method) && Modifier.isFinal(method.getModifiers()));
  }

  private static PlatformTransactionManager copy(PlatformTransactionManager manager) {
    Enhancer enhancer = new Enhancer();
    enhancer.setSuperclass(manager.getClass());
    enhancer.setNamingPolicy(SpringNamingPolicy.INSTANCE);
    enhancer.setCallbackTypes(new Class<?>[] {MethodInterceptor.class, NoOp.class});
    enhancer.setCallbackFilter(STEPS_ONLY);
    Class<?> subclass = enhancer.createClass();
    Object copy = new SpringObjenesis().newInstance(subclass, false);
    ((Factory) copy).setCallbacks(new Callback[] {new SubclassHooks(), NoOp.INSTANCE});
    // Spring's own shallow copy leaves final fields out.
    ReflectionUtils.doWithFields(
        manager.getClass(),
        field -> {
          ReflectionUtils.makeAccessible(field);
          field.set(copy, field.get(manager));
        },
        field -> !Modifier.isStatic(field.getModifiers()));
    return (PlatformTransactionManager) copy;
  }
}
