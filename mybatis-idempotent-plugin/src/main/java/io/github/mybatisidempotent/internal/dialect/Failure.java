package io.github.mybatisidempotent.internal.dialect;

import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.SQLTransactionRollbackException;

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

  /** The error that tells callers, and our own retries, to start a new transaction. */
  public static SQLException snapshotTooOld(String seen) {
    return new SQLTransactionRollbackException(
        seen + " Try again in a new transaction.", "40001", 40001);
  }

  /** Whether the statement was stopped, or its connection lost. */
  public static boolean isCutOff(SQLException e) {
    return isTimeOut(e) || String.valueOf(e.getSQLState()).startsWith("08");
  }

  /** Whether the statement was stopped, as at the end of its time-out. */
  public static boolean isTimeOut(SQLException e) {
    String state = String.valueOf(e.getSQLState());
    return e instanceof SQLTimeoutException || state.equals("57014") || state.equals("70100");
  }
}
