package io.github.mybatisidempotent.spring.internal.transaction;

import io.github.mybatisidempotent.internal.transaction.Transactor;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;

/** The transaction that an annotation gives a method which has none. */
public final class GivenTransaction {
  private GivenTransaction() {}

  /** Commits if the body returns, and rolls back if it throws anything. */
  public static <T extends @Nullable Object, E extends Throwable> T run(
      PlatformTransactionManager applications,
      @Nullable TransactionDefinition definition,
      String method,
      Transactor.Body<T, E> body)
      throws E {
    PlatformTransactionManager manager = RoutedAttempt.inPlaceOf(applications, method);
    TransactionStatus status = manager.getTransaction(definition);
    T result;
    try {
      PinnedRoutes.watch(manager, method);
      result = RoutedAttempt.run(body);
    } catch (Throwable e) {
      try {
        manager.rollback(status);
      } catch (RuntimeException broken) {
        broken.addSuppressed(e);
        throw broken;
      }
      throw e;
    }
    manager.commit(status);
    return result;
  }
}
