package io.github.mybatisidempotent.spring.internal.transaction;

import io.github.mybatisidempotent.internal.jdk.Frames;
import io.github.mybatisidempotent.internal.transaction.Framework;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.TransactionSystemException;

/**
 * A transaction that was not followed from its start, because its manager is JTA or not a bean. It
 * may be met at any stage, even after its commit, so each later callback checks again.
 */
final class LateTrackedTransaction extends TrackedTransaction {
  private final DataSource source;

  /** Whether a session has joined since Spring last prepared to end the transaction. */
  private boolean joinedSince;

  LateTrackedTransaction(DataSource source) {
    this.source = source;
  }

  @Override
  void add(Framework.Listener session) {
    super.add(session);
    joinedSince = true;
    // Spring would only log what a later flush throws. This makes a batch send each call at once.
    if (inAfterCommitCallback()) {
      checkCanCommit();
    }
  }

  /** Spring has no state that tells. A transaction begun in such a callback only loses batching. */
  private static boolean inAfterCommitCallback() {
    return Frames.walk(
        frames -> frames.anyMatch(frame -> frame.getMethodName().equals("invokeAfterCommit")));
  }

  /** Last, to see what other callbacks have written. */
  @Override
  public int getOrder() {
    return LOWEST_PRECEDENCE;
  }

  @Override
  public void beforeCommit(boolean readOnly) {
    checkCanCommit();
  }

  /**
   * Spring only logs what is thrown here, and then commits, but it reports a rollback-only mark.
   */
  @Override
  public void beforeCompletion() {
    joinedSince = false;
    try {
      checkCanCommit();
    } catch (RuntimeException cannotCommit) {
      ConnectionHolder holder = holder(source);
      if (holder != null) {
        holder.setRollbackOnly();
        finish(false);
      }
    }
  }

  @Override
  public void afterCommit() {
    afterCompletion(STATUS_COMMITTED);
  }

  @Override
  public void afterCompletion(int status) {
    boolean committed = false;
    try {
      if (status == STATUS_COMMITTED && joinedSince) {
        joinedSince = false;
        commitTheRest();
      }
      committed = status == STATUS_COMMITTED;
    } finally {
      end(committed);
    }
  }

  /** What an afterCommit callback wrote is in a transaction that Spring knows nothing of. */
  private void commitTheRest() {
    try {
      checkCanCommit();
    } catch (RuntimeException cannotCommit) {
      finish(false);
      throw cannotCommit;
    }
    finish(true);
  }

  private void finish(boolean commit) {
    ConnectionHolder holder = holder(source);
    if (holder == null) {
      return; // JTA has let go of the connection.
    }
    try {
      if (commit) {
        holder.getConnection().commit();
      } else {
        holder.getConnection().rollback();
      }
    } catch (SQLException e) {
      throw new TransactionSystemException("Could not end the transaction", e);
    }
  }
}
