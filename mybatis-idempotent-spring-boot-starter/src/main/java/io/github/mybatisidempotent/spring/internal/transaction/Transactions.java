package io.github.mybatisidempotent.spring.internal.transaction;

import io.github.mybatisidempotent.internal.transaction.LocalLibrary;
import io.github.mybatisidempotent.internal.transaction.LocalTransaction;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** The thread's transaction, be it Spring's, MyBatis-Flex's or dynamic-datasource's. */
public final class Transactions {
  private Transactions() {}

  public static boolean isActive() {
    return TransactionSynchronizationManager.isActualTransactionActive()
        || LocalTransaction.current() != null;
  }

  /** Whether there is a transaction whose end can still be awaited. */
  public static boolean canRegister() {
    return (TransactionSynchronizationManager.isActualTransactionActive()
            && TransactionSynchronizationManager.isSynchronizationActive())
        || local() != null;
  }

  /** A local transaction does not tell when it is suspended: compare {@link #local} for that. */
  public static void register(TransactionSynchronization callback) {
    LocalTransaction local = local();
    if (local == null) {
      TransactionSynchronizationManager.registerSynchronization(callback);
    } else {
      LocalCallbacks.of(local).add(callback);
    }
  }

  /** Those of the thread's transaction. A suspended one's are left out. */
  static List<TransactionSynchronization> callbacks() {
    LocalTransaction local = local();
    if (local != null) {
      return LocalCallbacks.of(local).inOrder();
    }
    return canRegister() ? TransactionSynchronizationManager.getSynchronizations() : List.of();
  }

  /** The transaction that decides the thread's work, unless Spring's callbacks tell of its end. */
  public static @Nullable LocalTransaction local() {
    LocalTransaction local = LocalTransaction.current();
    if (local == null || !TransactionSynchronizationManager.isActualTransactionActive()) {
      return local;
    }
    // Inside @Transactional, @DSTransactional gets the connection that Spring holds.
    return LocalCallbacks.of(local).begunBySpring
            || TransactionSynchronizationManager.getResourceMap().values().stream()
                .anyMatch(
                    resource -> resource instanceof ConnectionHolder holder && !isLocal(holder))
        ? null
        : local;
  }

  /** Call when a manager has begun a transaction. */
  public static void afterBegin(DefaultTransactionStatus status) {
    LocalTransaction local =
        status.getTransaction().getClass().getName().startsWith("com.mybatisflex.")
            ? LocalTransaction.current()
            : null;
    if (local != null) {
      LocalCallbacks.of(local).begunBySpring = status.isNewSynchronization();
      RollbackMark.keepAll();
    }
  }

  /** Whether a local transaction ends the holder's connection, whatever Spring does with it. */
  static boolean isLocal(ConnectionHolder holder) {
    try {
      return !LocalLibrary.PRESENT.isEmpty()
          && holder.getConnectionHandle() != null
          && LocalTransaction.holding(holder.getConnection()) != null;
    } catch (SQLException e) {
      throw new UncategorizedSQLException("Finding a connection's transaction", null, e);
    }
  }
}
