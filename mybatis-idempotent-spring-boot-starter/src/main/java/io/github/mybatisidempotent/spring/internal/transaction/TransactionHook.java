package io.github.mybatisidempotent.spring.internal.transaction;

import org.springframework.transaction.support.DefaultTransactionStatus;

/** Hears of each transaction that a manager begins. Joining one, or nesting in one, is not told. */
public interface TransactionHook {
  /** The transaction's resources are bound, and its synchronization has started. */
  void afterBegin(DefaultTransactionStatus transaction);

  /** Comes after every synchronization, and what it throws makes Spring roll back. */
  void beforeCommit();
}
