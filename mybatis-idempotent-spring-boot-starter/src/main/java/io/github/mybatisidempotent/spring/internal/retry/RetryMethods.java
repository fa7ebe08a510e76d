package io.github.mybatisidempotent.spring.internal.retry;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.StaleRetry;
import io.github.mybatisidempotent.spring.RetryOnStale;
import io.github.mybatisidempotent.spring.internal.advice.AnnotatedMethods;
import io.github.mybatisidempotent.spring.internal.failure.SetupException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttributeSource;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Finds the methods that {@code @RetryOnStale} applies to, and what each one asks for. */
final class RetryMethods extends AnnotatedMethods<RetryMethods.Retried> {
  /**
   * One annotated method.
   *
   * @param transaction what {@code @Transactional} says, or null if the method has none
   */
  record Retried(String name, StaleRetry policy, @Nullable TransactionAttribute transaction) {
    /** Whether each attempt is apart from any transaction of the caller. */
    boolean leavesCallersTransaction() {
      return transaction != null
          && (transaction.getPropagationBehavior() == TransactionDefinition.PROPAGATION_REQUIRES_NEW
              || transaction.getPropagationBehavior()
                  == TransactionDefinition.PROPAGATION_NOT_SUPPORTED);
    }
  }

  private final BeanFactory beans;

  RetryMethods(BeanFactory beans) {
    this.beans = beans;
    setClassFilter(RetryMethods::check);
  }

  @Override
  public boolean matches(Method method, Class<?> type) {
    return annotation(AopUtils.getMostSpecificMethod(method, type)) != null;
  }

  @Override
  protected Retried read(Method called, Class<?> type) {
    Method method = AopUtils.getMostSpecificMethod(called, type);
    TransactionAttribute transaction =
        beans.getBeanProvider(TransactionAttributeSource.class).stream()
            .map(source -> source.getTransactionAttribute(called, type))
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(null);
    return new Retried(
        ClassUtils.getQualifiedMethodName(method),
        policy(method, requireNonNull(annotation(method))),
        transaction);
  }

  /** Runs as each bean is made, so that a mistake stops start-up. */
  private static boolean check(Class<?> type) {
    if (!AnnotationUtils.isCandidateClass(type, RetryOnStale.class)) {
      return false;
    }
    boolean any = false;
    for (Method method : ReflectionUtils.getAllDeclaredMethods(ClassUtils.getUserClass(type))) {
      RetryOnStale annotation = annotation(method);
      if (annotation == null) {
        continue;
      }
      if (cannotBeProxied(method, type)) {
        throw mistake(
            method,
            "It is private, static or final, so no proxy can run it again.",
            "Remove that modifier.");
      }
      policy(method, annotation);
      any = true;
    }
    return any;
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
