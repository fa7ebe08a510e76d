package io.github.mybatisidempotent.spring.internal.transaction;

import java.util.List;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Sets aside the session and connection that Spring shares under {@code SUPPORTS} or {@code
 * NOT_SUPPORTED}, as a manager does when it begins a transaction there.
 */
final class SuspendedScope {
  private final boolean active = TransactionSynchronizationManager.isSynchronizationActive();
  private final boolean actual = TransactionSynchronizationManager.isActualTransactionActive();
  private final List<TransactionSynchronization> callbacks =
      active ? TransactionSynchronizationManager.getSynchronizations() : List.of();

  private SuspendedScope() {}

  static SuspendedScope suspend() {
    SuspendedScope scope = new SuspendedScope();
    if (scope.active) {
      scope.callbacks.forEach(TransactionSynchronization::suspend);
      TransactionSynchronizationManager.clearSynchronization();
    }
    return scope;
  }

  void resume() {
    if (active) {
      TransactionSynchronizationManager.setActualTransactionActive(actual);
      TransactionSynchronizationManager.initSynchronization();
      for (TransactionSynchronization callback : callbacks) {
        callback.resume();
        TransactionSynchronizationManager.registerSynchronization(callback);
      }
    }
  }
}
