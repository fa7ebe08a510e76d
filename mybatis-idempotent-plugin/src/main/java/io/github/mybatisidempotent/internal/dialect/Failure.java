package io.github.mybatisidempotent.internal.dialect;

/** Why a statement failed, as far as the plugin cares. */
public enum Failure {
  DEADLOCK,
  LOCK_TIMEOUT,
  /** The transaction's snapshot is too old for what it tried to write. */
  SNAPSHOT_CONFLICT,
  MISSING_TABLE,
  DUPLICATE_KEY,
  OTHER;

  /** Whether the database ended the work for a rival's sake, so that a new attempt can pass. */
  public boolean lostARace() {
    return this == DEADLOCK || this == SNAPSHOT_CONFLICT;
  }
}
