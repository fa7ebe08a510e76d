package io.github.mybatisidempotent.spring.internal.transaction;

import io.github.mybatisidempotent.internal.transaction.LocalTransaction;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.core.OrderComparator;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationUtils;

/** Spring's callbacks, on a transaction of MyBatis-Flex or dynamic-datasource. */
final class LocalCallbacks implements LocalTransaction.Listener {
  /** Flex's manager began it, so Spring's own synchronization has the same course. */
  boolean begunBySpring;

  /** The method that {@code @RetryOnStale} began it for, or null if the application began it. */
  @Nullable String attemptOf;

  /**
   * An annotation in the attempt stands for a transaction, so those inside it would join anyway.
   */
  boolean enclosed;

  /** A {@code SUPPORTS} method in the attempt shares a session, and stands for no transaction. */
  boolean onlyShared;

  private final List<TransactionSynchronization> callbacks = new ArrayList<>();

  static LocalCallbacks of(LocalTransaction transaction) {
    return transaction.listener(LocalCallbacks.class, LocalCallbacks::new);
  }

  void add(TransactionSynchronization callback) {
    callbacks.add(callback);
  }

  @Override
  public void beforeCommit() {
    inOrder().forEach(callback -> callback.beforeCommit(false));
  }

  /** Work that any database has committed counts as committed, so that it is not run again. */
  @Override
  public void completed(boolean allCommitted, boolean anyCommitted) {
    List<TransactionSynchronization> all = inOrder();
    try {
      all.forEach(TransactionSynchronization::beforeCompletion);
      if (allCommitted) {
        TransactionSynchronizationUtils.invokeAfterCommit(all);
      }
    } finally {
      TransactionSynchronizationUtils.invokeAfterCompletion(
          all,
          anyCommitted
              ? TransactionSynchronization.STATUS_COMMITTED
              : TransactionSynchronization.STATUS_ROLLED_BACK);
    }
  }

  List<TransactionSynchronization> inOrder() {
    return callbacks.stream().sorted(OrderComparator.INSTANCE).toList();
  }
}
