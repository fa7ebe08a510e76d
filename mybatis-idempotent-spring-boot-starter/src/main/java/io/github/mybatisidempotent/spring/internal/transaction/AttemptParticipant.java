package io.github.mybatisidempotent.spring.internal.transaction;

import io.github.mybatisidempotent.internal.transaction.LocalLibrary;
import io.github.mybatisidempotent.internal.transaction.LocalTransaction;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Objects;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttributeSource;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionSynchronizationUtils;

/**
 * Makes a {@code @Transactional} method treat a {@link RoutedAttempt} as it would a transaction of
 * Spring's: it joins or suspends it, and its callbacks wait for the attempt's end.
 */
public final class AttemptParticipant extends StaticMethodMatcherPointcut
    implements MethodInterceptor {
  private final BeanFactory beans;

  /** Its own, since asking for the bean while others are made would create it too early. */
  private final TransactionAttributeSource annotations =
      new AnnotationTransactionAttributeSource(false);

  public AttemptParticipant(BeanFactory beans) {
    this.beans = beans;
  }

  /** What {@code @Transactional} says about a method, or null. */
  public static @Nullable TransactionAttribute attribute(
      BeanFactory beans, Method method, @Nullable Class<?> type) {
    return beans.getBeanProvider(TransactionAttributeSource.class).stream()
        .map(source -> source.getTransactionAttribute(method, type))
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  @Override
  public boolean matches(Method method, Class<?> type) {
    return !LocalLibrary.PRESENT.isEmpty()
        && annotations.getTransactionAttribute(method, type) != null;
  }

  @Override
  public @Nullable Object invoke(MethodInvocation call) throws Throwable {
    LocalTransaction attempt = RoutedAttempt.current();
    Object target = call.getThis();
    TransactionAttribute attribute =
        attempt == null || target == null
            ? null
            : attribute(beans, call.getMethod(), AopUtils.getTargetClass(target));
    if (attempt == null || attribute == null) {
      return call.proceed();
    }
    int propagation = attribute.getPropagationBehavior();
    if (propagation == TransactionDefinition.PROPAGATION_REQUIRES_NEW
        || propagation == TransactionDefinition.PROPAGATION_NOT_SUPPORTED
        || propagation == TransactionDefinition.PROPAGATION_NEVER) {
      // Flex's manager suspends its own transactions.
      return attempt.library == LocalLibrary.FLEX ? call.proceed() : apart(attempt.library, call);
    }
    LocalCallbacks state = LocalCallbacks.of(attempt);
    boolean supports = propagation == TransactionDefinition.PROPAGATION_SUPPORTS;
    if (TransactionSynchronizationManager.isSynchronizationActive()
        && (supports || !state.onlyShared)) {
      return call.proceed();
    }
    RoutedAttempt.refuseIfInDbTx(attempt);
    boolean enclosed = state.enclosed;
    boolean onlyShared = state.onlyShared;
    SuspendedScope scope = SuspendedScope.suspend();
    state.enclosed |= !supports;
    state.onlyShared = supports;
    try {
      return joined(attempt, call, supports);
    } finally {
      state.enclosed = enclosed;
      state.onlyShared = onlyShared;
      scope.resume();
    }
  }

  private static @Nullable Object apart(LocalLibrary library, MethodInvocation call)
      throws Throwable {
    String id = library.currentId();
    library.bind(null);
    try {
      return call.proceed();
    } finally {
      library.bind(id);
    }
  }

  /** The method keeps its first connection and session, as it does without the retry. */
  private @Nullable Object joined(LocalTransaction attempt, MethodInvocation call, boolean supports)
      throws Throwable {
    // Under SUPPORTS, Spring picks the connection at the first statement.
    DataSource source =
        supports
            ? null
            : RoutedAttempt.dynamicSourceOf(
                beans.getBeanProvider(PlatformTransactionManager.class).getIfUnique());
    ConnectionHolder holder = null;
    if (source != null) {
      holder = new ConnectionHolder(source.getConnection(), true);
      holder.setSynchronizedWithTransaction(true);
      TransactionSynchronizationManager.bindResource(source, holder);
    }
    TransactionSynchronizationManager.initSynchronization();
    TransactionSynchronizationManager.setActualTransactionActive(true);
    boolean returned = false;
    try {
      Object result = call.proceed();
      returned = true;
      TransactionSynchronizationUtils.triggerBeforeCommit(false);
      return result;
    } catch (RuntimeException e) {
      if (returned) {
        attempt.refuseCommit(e);
      }
      throw e;
    } finally {
      TransactionSynchronizationUtils.triggerBeforeCompletion();
      List<TransactionSynchronization> callbacks =
          TransactionSynchronizationManager.getSynchronizations();
      TransactionSynchronizationManager.clear();
      if (source != null) {
        TransactionSynchronizationManager.unbindResource(source);
      }
      callbacks.forEach(callback -> handOver(callback, attempt));
      if (holder != null && holder.isRollbackOnly()) {
        RollbackMark.set(attempt, null);
      }
    }
  }

  private static void handOver(TransactionSynchronization callback, LocalTransaction attempt) {
    // MyBatis's has closed its session, and must not unbind a later one.
    if (!callback.getClass().getName().startsWith("org.mybatis.spring.")) {
      LocalCallbacks.of(attempt).add(new AfterEnd(callback));
    }
  }

  private record AfterEnd(TransactionSynchronization callback)
      implements TransactionSynchronization {
    @Override
    public void afterCommit() {
      callback.afterCommit();
    }

    @Override
    public void afterCompletion(int status) {
      callback.afterCompletion(status);
    }
  }
}
