package io.github.mybatisidempotent.spring.internal.transaction;

import io.github.mybatisidempotent.internal.transaction.LocalTransaction;
import java.sql.Connection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.JdbcTransactionObjectSupport;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Notes when each transaction begins, since its snapshot can be no older than that. */
public final class Snapshots {
  /** For a manager such as JTA's, whose connections join later. */
  private record Start(long nanoTime) implements TransactionSynchronization {}

  /** Spring makes a holder for each transaction. No value may refer to its key. */
  private final Map<ConnectionHolder, Snapshot> byHolder =
      Collections.synchronizedMap(new WeakHashMap<>());

  public void afterBegin(DefaultTransactionStatus status) {
    if (status.getTransaction() instanceof JdbcTransactionObjectSupport jdbc
        && jdbc.hasConnectionHolder()) {
      byHolder.put(jdbc.getConnectionHolder(), new Snapshot(System.nanoTime()));
    } else if (TransactionSynchronizationManager.isSynchronizationActive()) {
      TransactionSynchronizationManager.registerSynchronization(new Start(System.nanoTime()));
    }
  }

  /** One for each connection that this thread can read from. Call inside a transaction. */
  public Map<ConnectionHolder, Snapshot> current() {
    Map<ConnectionHolder, Snapshot> current = new LinkedHashMap<>();
    for (Object resource : TransactionSynchronizationManager.getResourceMap().values()) {
      if (resource instanceof ConnectionHolder holder && !Transactions.isLocal(holder)) {
        current.put(holder, byHolder.computeIfAbsent(holder, unseen -> new Snapshot(start())));
      }
    }
    LocalTransaction local = LocalTransaction.current();
    if (local != null) {
      local.forEachConnection(
          (connection, start) -> current.put(holder(connection, local), new Snapshot(start)));
    }
    return current;
  }

  private static ConnectionHolder holder(Connection connection, LocalTransaction local) {
    return new ConnectionHolder(connection) {
      @Override
      public void setRollbackOnly() {
        local.refuseCommit(
            new UnexpectedRollbackException(
                "The transaction is rolled back, because its snapshot was too old for a lock."));
      }
    };
  }

  private static @Nullable Long start() {
    for (TransactionSynchronization callback :
        TransactionSynchronizationManager.getSynchronizations()) {
      if (callback instanceof Start start) {
        return start.nanoTime;
      }
    }
    return null;
  }
}
