package io.github.mybatisidempotent.spring.internal.transaction;

import java.sql.SQLException;
import org.apache.ibatis.transaction.Transaction;
import org.springframework.transaction.support.TransactionSynchronization;

/**
 * Hears of writes that commit by themselves, because its transaction does not cover their source.
 */
public record OutsideWrites(Runnable onWrite) implements TransactionSynchronization {
  static void afterWrite(Transaction session) throws SQLException {
    if (!Transactions.isActive() || !session.getConnection().getAutoCommit()) {
      return;
    }
    for (TransactionSynchronization callback : Transactions.callbacks()) {
      if (callback instanceof OutsideWrites listener) {
        listener.onWrite.run();
      }
    }
  }
}
