package io.github.mybatisidempotent.spring.internal;

import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * A step that runs once before a commit. Spring skips a callback that was registered during another
 * one, such as a BEFORE_COMMIT event listener, so {@link #runMissed} makes up for that.
 */
abstract class CommitStep implements TransactionSynchronization {
  private boolean done;

  /** Call just before the current transaction commits. */
  static void runMissed() {
    if (TransactionSynchronizationManager.isSynchronizationActive()) {
      for (TransactionSynchronization callback :
          TransactionSynchronizationManager.getSynchronizations()) {
        if (callback instanceof CommitStep step) {
          step.beforeCommit(false);
        }
      }
    }
  }

  @Override
  public final void beforeCommit(boolean readOnly) {
    if (!done) {
      done = true;
      run();
    }
  }

  abstract void run();
}
