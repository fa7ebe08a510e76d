package io.github.mybatisidempotent.spring.internal.transaction;

import io.github.mybatisidempotent.internal.version.Retry;
import org.springframework.core.Ordered;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Tells a retry when its transaction is suspended. What runs then has another connection, and need
 * not pass MyBatis.
 */
enum SuspensionWatch implements TransactionSynchronization, Ordered {
  INSTANCE;

  /** Spring keeps its callbacks in a set, so this may be called for every statement. */
  static void beforeStatement() {
    if (Retry.current() != null
        && TransactionSynchronizationManager.isActualTransactionActive()
        && TransactionSynchronizationManager.isSynchronizationActive()) {
      TransactionSynchronizationManager.registerSynchronization(INSTANCE);
    }
  }

  /** It may throw, and must do so before other callbacks have unbound their resources. */
  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }

  @Override
  public void suspend() {
    Retry.beforeUnseenWork();
  }
}
