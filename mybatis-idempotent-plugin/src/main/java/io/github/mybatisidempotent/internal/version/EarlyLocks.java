package io.github.mybatisidempotent.internal.version;

import io.github.mybatisidempotent.internal.dialect.Dialect;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/**
 * Rows that an attempt locks before it reads them, so that no other process can change them.
 *
 * @param query the id of the statement that the locks come before
 * @param earlierRuns how often the attempt runs that statement before then
 */
record EarlyLocks(String query, int earlierRuns, List<WrittenRow> rows) {
  private static final int MAX_SNAPSHOTS = 100;

  /** Returns false under autocommit, where no lock would last. */
  boolean take(SessionConnection connection) throws SQLException {
    Connection jdbc = connection.jdbc();
    if (jdbc.getAutoCommit()) {
      return false;
    }
    // Where the lock itself takes the snapshot, it fails if it had to wait for a writer. A
    // transaction that has done nothing else loses nothing by starting again.
    Dialect dialect = connection.dialect();
    boolean mayRestart =
        dialect.failureAborts()
            && connection.routing() == null
            && !connection.seata().mayUndoCommit
            && !dialect.mayHaveRunStatement(jdbc);
    for (int snapshot = 1; ; snapshot++) {
      try {
        lockEach(connection);
        return true;
      } catch (SQLException e) {
        if (!mayRestart
            || snapshot == MAX_SNAPSHOTS
            || !dialect.isSnapshotConflict(e, jdbc)
            || !restart(jdbc, e)) {
          throw e;
        }
      }
    }
  }

  /** Some wrappers would ignore the rollback, and an XA connection refuses it. */
  private static boolean restart(Connection jdbc, SQLException conflict) {
    try {
      jdbc.unwrap(Connection.class).rollback();
      return true;
    } catch (SQLException refused) {
      conflict.addSuppressed(refused);
      return false;
    }
  }

  private void lockEach(SessionConnection connection) throws SQLException {
    for (WrittenRow row : rows) {
      // A router may have led this query to another database.
      if (row.database() == connection.database()) {
        row.lock(connection);
      }
    }
  }
}
