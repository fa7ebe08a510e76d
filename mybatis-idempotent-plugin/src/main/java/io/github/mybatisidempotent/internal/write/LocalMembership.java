package io.github.mybatisidempotent.internal.write;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.jdbc.Causes;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.transaction.LocalLibrary;
import io.github.mybatisidempotent.internal.transaction.LocalTransaction;
import io.github.mybatisidempotent.internal.transaction.SessionTransaction;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import org.jspecify.annotations.Nullable;

/** One session's place in the transactions of MyBatis-Flex and dynamic-datasource. */
final class LocalMembership implements LocalTransaction.Member {
  private final SessionTransaction transaction;
  private final @Nullable BatchQueue batch;
  private @Nullable LocalTransaction joined;

  LocalMembership(SessionTransaction transaction, @Nullable BatchQueue batch) {
    this.transaction = transaction;
    this.batch = batch;
  }

  /**
   * Returns whether such a transaction holds the connection of the session's next statement. A Flex
   * session may move to another database or transaction between any two statements.
   */
  boolean join() throws SQLException {
    if (LocalLibrary.PRESENT.isEmpty() || (joined == null && transaction.isOpen())) {
      return false;
    }
    if (hasLostItsTransaction()) {
      throw new InvalidGuardException(
          "This session began in a MyBatis-Flex transaction that is now suspended or over, so Flex would give each statement"
              + " a new connection. Open a new session; inside @Transactional, suspend with @Transactional and not with Db.tx.");
    }
    Connection next = transaction.connection.transaction.getConnection();
    if (joined == null || next != transaction.connection.jdbc()) {
      if (joined != null) {
        flushQuietly();
        leave();
      }
      joined = next.getAutoCommit() ? null : LocalTransaction.holding(next);
      if (joined != null) {
        joined.join(this, transaction, next);
      }
    }
    return joined != null;
  }

  /** A failure can undo what other sessions wrote, so even one with no guarded work has to tell. */
  void joinAfter(Throwable failure) {
    SQLException sql = Causes.find(failure, SQLException.class);
    try {
      // Asking a pool that has just timed out would double the wait.
      if (sql != null
          && !(sql instanceof SQLTransientConnectionException)
          && LocalLibrary.PRESENT.stream().anyMatch(library -> library.currentId() != null)) {
        join();
      }
    } catch (SQLException | RuntimeException e) {
      failure.addSuppressed(e);
    }
  }

  @Override
  public void flushQuietly() {
    if (batch != null) {
      batch.flushQuietly();
    }
  }

  @Override
  public void leave() {
    if (joined != null) {
      if (batch != null && batch.hasGuardedCalls()) {
        batch.discard();
      }
      joined.remove(this);
      joined = null;
      transaction.stopSharing();
    }
  }

  private boolean hasLostItsTransaction() {
    LocalLibrary flex = LocalLibrary.FLEX;
    return flex != null
        && MyBatisInternals.beganInFlexTransaction(transaction.connection.transaction)
        && flex.currentId() == null;
  }
}
