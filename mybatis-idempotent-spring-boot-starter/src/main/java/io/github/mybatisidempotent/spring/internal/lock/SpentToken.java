package io.github.mybatisidempotent.spring.internal.lock;

import io.github.mybatisidempotent.spring.internal.transaction.BeforeCommitStep;
import io.github.mybatisidempotent.spring.internal.transaction.HeldConnection;
import io.github.mybatisidempotent.spring.internal.transaction.Transactions;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * A token that a call has spent. It is given back only if all of the call's work is surely undone.
 */
final class SpentToken {
  private final Runnable giveBack;

  /** The call itself, and each transaction that it ran in and that has not ended. */
  private final AtomicInteger open = new AtomicInteger(1);

  private volatile boolean mayHaveApplied;
  private boolean started;
  private boolean running;

  SpentToken(Runnable giveBack) {
    this.giveBack = giveBack;
  }

  /** Called inside the method's transaction, if it has one, before each attempt. */
  void startWork(boolean inTransaction) {
    started = true;
    running = true;
    // A local transaction does not tell when it is suspended, so some work may outlast it.
    if (inTransaction && Transactions.local() == null) {
      open.incrementAndGet();
      TransactionSynchronizationManager.registerSynchronization(new Outcome());
    } else {
      mayHaveApplied = true;
    }
  }

  void endWork() {
    running = false;
    if (!mayHaveApplied && !rollbackCoversAllConnections()) {
      mayHaveApplied = true;
    }
  }

  /** A transaction has one connection. Nothing tells whether another was only read from. */
  private static boolean rollbackCoversAllConnections() {
    List<HeldConnection> used = HeldConnection.all();
    if (used.size() != 1) {
      return used.isEmpty();
    }
    try {
      // Under JTA, the connection has joined a transaction that is not its own.
      return used.get(0).hasOwnTransaction() || used.get(0).awaitsCommit();
    } catch (SQLException unknown) {
      return false;
    }
  }

  void endCall(boolean returned) {
    if (returned && !started) {
      mayHaveApplied = true; // Other advice has answered in the method's place.
    }
    close();
  }

  private void close() {
    if (open.decrementAndGet() == 0 && !mayHaveApplied) {
      giveBack.run();
    }
  }

  private final class Outcome extends BeforeCommitStep {
    /** After the check of a lock and before its release, so that a waiting call finds the token. */
    @Override
    public int getOrder() {
      return HeldLock.CHECK_ORDER + 1;
    }

    /** What the method does apart from this transaction is not undone with it. */
    @Override
    public void suspend() {
      if (running) {
        mayHaveApplied = true;
      }
    }

    /**
     * The status alone will not do: when the reply to a commit is lost, JdbcTransactionManager
     * rolls back and reports that, though the commit may have gone through.
     */
    @Override
    protected void run() {
      mayHaveApplied = true;
    }

    @Override
    public void afterCompletion(int status) {
      if (status != STATUS_ROLLED_BACK) {
        mayHaveApplied = true;
      }
      close();
    }
  }
}
