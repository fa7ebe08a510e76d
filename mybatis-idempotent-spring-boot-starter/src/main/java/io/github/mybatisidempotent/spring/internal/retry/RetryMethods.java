package io.github.mybatisidempotent.spring.internal.retry;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.StaleRetry;
import io.github.mybatisidempotent.internal.transaction.LocalLibrary;
import io.github.mybatisidempotent.internal.transaction.LocalTransaction;
import io.github.mybatisidempotent.spring.RetryOnStale;
import io.github.mybatisidempotent.spring.internal.advice.AnnotatedMethods;
import io.github.mybatisidempotent.spring.internal.failure.SetupException;
import io.github.mybatisidempotent.spring.internal.transaction.AttemptParticipant;
import io.github.mybatisidempotent.spring.internal.transaction.DsTransactional;
import io.github.mybatisidempotent.spring.internal.transaction.RoutedAttempt;
import io.github.mybatisidempotent.spring.internal.transaction.Transactions;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Finds the methods that {@code @RetryOnStale} applies to, and what each one asks for. */
final class RetryMethods extends AnnotatedMethods<RetryMethods.Retried> {
  /**
   * One annotated method.
   *
   * @param transaction what {@code @Transactional} says, or null if the method has none
   * @param dsPropagation the same for {@code @DSTransactional}
   */
  record Retried(
      String name,
      StaleRetry policy,
      @Nullable TransactionAttribute transaction,
      @Nullable String dsPropagation) {
    /** Whether each attempt is apart from any transaction of the caller. */
    boolean leavesCallersTransaction() {
      LocalTransaction local = Transactions.local();
      if (local != null
          && local.library == LocalLibrary.DYNAMIC
          && dsPropagation == null
          && !RoutedAttempt.isCurrent()) {
        return false; // Spring cannot suspend @DSTransactional.
      }
      if ("REQUIRES_NEW".equals(dsPropagation) || "NOT_SUPPORTED".equals(dsPropagation)) {
        // It cannot suspend a transaction that Spring holds the connection of.
        return Transactions.local() != null;
      }
      return transaction != null
          && (transaction.getPropagationBehavior() == TransactionDefinition.PROPAGATION_REQUIRES_NEW
              || transaction.getPropagationBehavior()
                  == TransactionDefinition.PROPAGATION_NOT_SUPPORTED);
    }
  }

  private final BeanFactory beans;

  RetryMethods(BeanFactory beans) {
    this.beans = beans;
  }

  @Override
  protected boolean isAnnotated(Method method) {
    return annotation(method) != null;
  }

  @Override
  protected String annotationOn(Method method) {
    return "@RetryOnStale";
  }

  @Override
  protected Retried read(Method called, Class<?> type) {
    Method method = AopUtils.getMostSpecificMethod(called, type);
    return new Retried(
        ClassUtils.getQualifiedMethodName(method),
        policy(method, requireNonNull(annotation(method))),
        AttemptParticipant.attribute(beans, called, type),
        DsTransactional.propagation(called, type));
  }

  @Override
  protected void check(Class<?> type, List<Method> annotated) {
    for (Method method : annotated) {
      policy(method, requireNonNull(annotation(method)));
      if (AnnotatedElementUtils.hasAnnotation(method, RetryOnStale.class)) {
        refuseLifecycleCallback(method, type);
      }
    }
    if (annotated.isEmpty()
        && !Modifier.isAbstract(type.getModifiers())
        && type.isAnnotationPresent(RetryOnStale.class)) {
      throw new SetupException(
          "@RetryOnStale on "
              + type.getSimpleName()
              + " would do nothing, because the class declares no public method.",
          "Put it on the methods to retry, overriding those that are inherited.",
          null);
    }
  }

  private static @Nullable RetryOnStale annotation(Method method) {
    RetryOnStale own = AnnotatedElementUtils.findMergedAnnotation(method, RetryOnStale.class);
    if (own != null
        || !Modifier.isPublic(method.getModifiers())
        || Modifier.isStatic(method.getModifiers())
        || ReflectionUtils.isObjectMethod(method)) {
      return own;
    }
    return AnnotatedElementUtils.findMergedAnnotation(
        method.getDeclaringClass(), RetryOnStale.class);
  }

  private static StaleRetry policy(Method method, RetryOnStale annotation) {
    try {
      return StaleRetry.defaults()
          .maxAttempts(annotation.maxAttempts())
          .backoff(
              Duration.ofMillis(annotation.firstDelayMillis()),
              Duration.ofMillis(annotation.maxDelayMillis()));
    } catch (IllegalArgumentException e) {
      throw mistake(method, String.valueOf(e.getMessage()), "Correct the annotation's values.");
    }
  }

  private static SetupException mistake(Method method, String problem, String fix) {
    return new SetupException(
        "@RetryOnStale on "
            + method.getDeclaringClass().getSimpleName()
            + "."
            + method.getName()
            + ": "
            + problem,
        fix,
        null);
  }
}
