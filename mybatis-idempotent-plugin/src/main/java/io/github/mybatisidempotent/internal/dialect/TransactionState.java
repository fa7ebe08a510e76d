package io.github.mybatisidempotent.internal.dialect;

/** What a failed statement did to its transaction. */
public enum TransactionState {
  /** Only the statement was undone. */
  USABLE,
  /** Nothing more runs, and a commit silently rolls back, unless a savepoint rescues it. */
  ABORTED,
  /** Everything was undone, and later statements run on as if nothing had happened. */
  ROLLED_BACK
}
