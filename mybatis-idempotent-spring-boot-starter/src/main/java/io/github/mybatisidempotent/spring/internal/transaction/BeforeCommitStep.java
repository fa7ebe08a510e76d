package io.github.mybatisidempotent.spring.internal.transaction;

import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * A step that runs once before a commit. Spring skips a callback that was registered during another
 * one, such as a BEFORE_COMMIT event listener, so {@link #runMissed} makes up for that.
 */
public abstract class BeforeCommitStep implements TransactionSynchronization {
  private boolean done;

  /** Call just before the current transaction commits. */
  public static void runMissed() {
    if (TransactionSynchronizationManager.isSynchronizationActive()) {
      for (TransactionSynchronization callback :
          TransactionSynchronizationManager.getSynchronizations()) {
        if (callback instanceof BeforeCommitStep step) {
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

  protected abstract void run();
}
