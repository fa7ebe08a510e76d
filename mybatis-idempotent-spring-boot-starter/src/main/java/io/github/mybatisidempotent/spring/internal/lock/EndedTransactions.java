package io.github.mybatisidempotent.spring.internal.lock;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.jdk.Frames;
import io.github.mybatisidempotent.spring.internal.transaction.HeldConnection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import org.apache.ibatis.session.SqlSession;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.JdbcTransactionObjectSupport;
import org.springframework.transaction.TransactionSystemException;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionSynchronizationUtils;

/**
 * Knows which transactions have ended while Spring still holds their connections.
 *
 * <p>A callback after a commit or a rollback still joins that transaction. What it writes commits
 * only when Spring resets the connection, by which time a lock would be free.
 */
final class EndedTransactions {
  /** Spring makes a holder for each transaction. */
  private final Map<ConnectionHolder, End> byHolder =
      Collections.synchronizedMap(new WeakHashMap<>());

  void afterBegin(DefaultTransactionStatus status) {
    if (status.isNewSynchronization()
        && status.getTransaction() instanceof JdbcTransactionObjectSupport jdbc
        && jdbc.hasConnectionHolder()) {
      End end = new End();
      byHolder.put(jdbc.getConnectionHolder(), end);
      TransactionSynchronizationManager.registerSynchronization(end);
    }
  }

  /** Spring would tell the lock of the inner one's end alone, and the outer may hold the write. */
  void requireAtMostOneOpen(String method) {
    List<HeldConnection> all = HeldConnection.all();
    if (all.size() > 1 && countOpen(all) > 1) {
      throw new InvalidGuardException(
          method
              + ": it was called inside the transactions of two managers, and its lock could not be kept until the outer one ends."
              + " Take the lock before the second transaction begins.");
    }
  }

  /** The connections whose transactions were not followed, and may have ended. */
  List<HeldConnection> inDoubt() {
    return HeldConnection.all().stream()
        .filter(held -> !byHolder.containsKey(held.holder()))
        .filter(held -> held.hasOwnTransaction() && inCallback())
        .toList();
  }

  /**
   * Call inside the method's transaction advice, and close the result when the method has ended.
   *
   * @param inDoubt what {@link #inDoubt} gave outside that advice
   */
  Joined join(String method, List<HeldConnection> inDoubt) {
    List<HeldConnection> all = HeldConnection.all();
    if (!Collections.disjoint(all, inDoubt)) {
      throw new InvalidGuardException(
          method
              + ": it was called from a callback after a commit or a rollback, in a transaction whose start was not seen and which may have ended."
              + " Give this method @Transactional(propagation = REQUIRES_NEW), or make the transaction manager a bean.");
    }
    List<HeldConnection> ended = all.stream().filter(this::hasEnded).toList();
    commit(ended); // An earlier read of the callback may have left a snapshot.
    boolean inTransaction = (ended.isEmpty() || countOpen(all) > 0) && HeldLock.inTransaction();
    int own = inTransaction ? 1 : 0;
    return new Joined(ended, inTransaction, all.size() > own && countOpen(all) > own);
  }

  /**
   * What one run of a method has joined.
   *
   * @param inTransaction counts only an open one
   * @param inAnother whether it can also write in another manager's transaction, which ends later
   */
  record Joined(List<HeldConnection> ended, boolean inTransaction, boolean inAnother)
      implements AutoCloseable {
    @Override
    public void close() {
      commit(ended);
    }
  }

  private long countOpen(List<HeldConnection> all) {
    return all.stream().filter(held -> !hasEnded(held) && held.hasOwnTransaction()).count();
  }

  private boolean hasEnded(HeldConnection held) {
    End end = byHolder.get(held.holder());
    return end != null && end.reached;
  }

  private static void commit(List<HeldConnection> ended) {
    if (ended.isEmpty()) {
      return;
    }
    BoundSessions.forEach(SqlSession::flushStatements);
    try {
      for (HeldConnection held : ended) {
        if (held.awaitsCommit()) {
          held.holder().getConnection().commit();
        }
      }
    } catch (SQLException e) {
      throw new TransactionSystemException(
          "Could not commit what was written after the transaction had ended", e);
    }
  }

  /** Spring has no state that tells. */
  private static boolean inCallback() {
    String caller = TransactionSynchronizationUtils.class.getName();
    return Frames.walk(
        frames ->
            frames.anyMatch(
                frame ->
                    frame.getClassName().equals(caller)
                        && frame.getMethodName().startsWith("invokeAfter")));
  }

  private static final class End implements TransactionSynchronization {
    volatile boolean reached;

    /** Before any callback that could call a locked method. */
    @Override
    public int getOrder() {
      return HIGHEST_PRECEDENCE;
    }

    @Override
    public void afterCommit() {
      reached = true;
    }

    @Override
    public void afterCompletion(int status) {
      reached = true;
    }
  }
}
