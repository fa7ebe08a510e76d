package io.github.mybatisidempotent.internal.transaction;

/** What an attempt puts around its work. */
public enum Boundary {
  /** Nothing, for one statement, which undoes itself if it fails. */
  NONE,
  /** Under autocommit, a transaction that is run again if it loses a race. */
  TRANSACTION,
  /** The same, for work that can run only once. */
  TRANSACTION_ONCE,
  /** As {@link #TRANSACTION}, and a savepoint in a transaction that is open already. */
  SAVEPOINT
}
