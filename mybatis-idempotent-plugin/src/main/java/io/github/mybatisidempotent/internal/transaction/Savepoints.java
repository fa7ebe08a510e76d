package io.github.mybatisidempotent.internal.transaction;

import io.github.mybatisidempotent.internal.dialect.Dialect;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/**
 * The ways back in one write: to its start, and to the start of a run of rows. Each savepoint is a
 * round trip, so none is set or released without need.
 */
public final class Savepoints {
  private static final String RUN = "_run";

  private final Connection connection;
  private final String name;

  /** A routing layer would go on setting an unreleased savepoint on other databases. */
  private final boolean release;

  /** Seata's connection forgets a savepoint at a rollback to it, and then fails at its next use. */
  private final boolean setAgain;

  /** Null behind a routing layer, which has to roll back each of its databases itself. */
  private final @Nullable Dialect direct;

  /** Null if the transaction holds nothing but this write. */
  private @Nullable Savepoint start;

  private @Nullable Savepoint run;
  private boolean touched;
  private boolean inRun;

  /** Marks the start. The name follows the statement, so a write nested in this one has another. */
  Savepoints(SessionConnection session, String statement, boolean ownsTransaction)
      throws SQLException {
    this.connection = session.jdbc();
    this.name = "each_" + Integer.toHexString(statement.hashCode());
    Routing routing = ownsTransaction ? null : session.routing();
    if (routing != null) {
      routing.beforeSavepoint();
    }
    this.release = session.dialect().pilesUpSavepoints() || routing != null;
    this.direct = session.routing() == null ? session.dialect() : null;
    this.setAgain = session.shared.seata != null;
    this.start = ownsTransaction ? null : connection.setSavepoint(name);
  }

  /** Something may have been written since the start. */
  public void touch() {
    touched = true;
  }

  /** Whether {@link #beginRun} costs a round trip. */
  public boolean isTouched() {
    return touched;
  }

  public void beginRun() throws SQLException {
    if (touched && !inRun) {
      release(run);
      run = connection.setSavepoint(name + RUN);
    }
    inRun = true;
  }

  public void endRun() {
    inRun = false;
    touched = true;
  }

  public void undoRun() throws SQLException {
    if (run == null) {
      start = rollBackTo(start, name);
    } else {
      run = rollBackTo(run, name + RUN);
    }
  }

  /** Undoes the whole write. */
  void undo() throws SQLException {
    start = rollBackTo(start, name);
    release(start);
  }

  /** Leaves the write to its transaction. */
  void keep() throws SQLException {
    release(start);
  }

  /** Returns the savepoint that stands for the same place from now on. */
  private @Nullable Savepoint rollBackTo(@Nullable Savepoint savepoint, String named)
      throws SQLException {
    if (savepoint == null) {
      connection.rollback();
      return null;
    }
    // A wrapper may keep books of its own, so it is told first.
    connection.rollback(savepoint);
    if (direct != null) {
      repeatBeneathWrappers(savepoint, direct.rollbackTo(named));
    }
    return setAgain ? connection.setSavepoint(named) : savepoint;
  }

  /**
   * Some wrappers, such as MyBatis-Flex's, swallow a rollback, and only at times. A second one does
   * no harm, and as SQL it either reaches the server or fails.
   */
  private void repeatBeneathWrappers(Savepoint savepoint, @Nullable String sql)
      throws SQLException {
    Connection physical =
        connection.isWrapperFor(Connection.class)
            ? connection.unwrap(Connection.class)
            : connection;
    if (sql == null) {
      try {
        physical.rollback(savepoint);
      } catch (SQLException spent) {
        // Some drivers let a savepoint be used only once, so the first rollback has reached it.
      }
      return;
    }
    try (Statement statement = physical.createStatement()) {
      statement.execute(sql);
    }
  }

  private void release(@Nullable Savepoint savepoint) throws SQLException {
    if (release && savepoint != null) {
      connection.releaseSavepoint(savepoint);
    }
  }
}
