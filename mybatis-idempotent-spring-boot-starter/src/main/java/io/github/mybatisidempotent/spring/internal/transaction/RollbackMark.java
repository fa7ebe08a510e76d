package io.github.mybatisidempotent.spring.internal.transaction;

import io.github.mybatisidempotent.internal.transaction.LocalTransaction;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Stops an attempt's commit once a transaction that joined it has failed. Each open attempt on
 * Flex's manager binds one to the thread.
 */
record RollbackMark(LocalTransaction attempt, TransactionStatus status) {
  static void set(LocalTransaction attempt, @Nullable Exception cause) {
    UnexpectedRollbackException failure =
        new UnexpectedRollbackException(
            "The attempt is rolled back, because a transaction that joined it has failed.");
    if (cause != null) {
      failure.addSuppressed(cause); // As the cause, it could have the attempt run again.
    }
    attempt.refuseCommit(failure);
  }

  /**
   * Call when Flex's manager has begun a transaction. It has one rollback-only mark for a thread,
   * which the end of any transaction clears, even if it is that of a suspended attempt.
   */
  static void keepAll() {
    for (Object resource : TransactionSynchronizationManager.getResourceMap().values()) {
      if (resource instanceof RollbackMark mark && mark.status.isRollbackOnly()) {
        set(mark.attempt, null);
      }
    }
  }
}
