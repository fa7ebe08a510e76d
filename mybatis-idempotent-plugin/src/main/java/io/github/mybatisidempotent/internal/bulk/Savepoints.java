package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.internal.shard.ShardingSphere;
import io.github.mybatisidempotent.internal.sql.Syntax;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import org.jspecify.annotations.Nullable;

/**
 * The ways back in one bulk write: to its start, and to the start of a run of rows. Each savepoint
 * is a round trip, so none is set or released without need.
 */
public final class Savepoints {
  private final Connection connection;
  private final String name;

  /**
   * Elsewhere a savepoint replaces the last one of its name. PostgreSQL would pile them up, and
   * ShardingSphere would go on setting it on other shards.
   */
  private final boolean release;

  /** Null if the transaction holds nothing but this write. */
  private final @Nullable Savepoint start;

  private @Nullable Savepoint run;
  private boolean touched;
  private boolean inRun;

  /** Marks the start. The name follows the method, so a write nested in this one has another. */
  public Savepoints(Connection connection, Syntax syntax, String method, boolean ownsTransaction)
      throws SQLException {
    this.connection = connection;
    this.name = "each_" + Integer.toHexString(method.hashCode());
    ShardingSphere shards = ownsTransaction ? null : ShardingSphere.behind(connection);
    if (shards != null) {
      shards.spreadSavepoint();
    }
    this.release = syntax == Syntax.POSTGRESQL || shards != null;
    this.start = ownsTransaction ? null : connection.setSavepoint(name);
  }

  /** Something may have been written since the start. */
  public void touch() {
    touched = true;
  }

  /** Whether {@link #beginRun} costs a round trip. */
  boolean isTouched() {
    return touched;
  }

  void beginRun() throws SQLException {
    if (touched && !inRun) {
      release(run);
      run = connection.setSavepoint(name + "_run");
    }
    inRun = true;
  }

  void endRun() {
    inRun = false;
    touched = true;
  }

  void undoRun() throws SQLException {
    rollBackTo(run == null ? start : run);
  }

  /** Undoes the whole write. */
  public void undo() throws SQLException {
    rollBackTo(start);
    release(start);
  }

  /** Leaves the write to its transaction. */
  public void keep() throws SQLException {
    release(start);
  }

  private void rollBackTo(@Nullable Savepoint savepoint) throws SQLException {
    if (savepoint == null) {
      connection.rollback();
    } else {
      connection.rollback(savepoint);
    }
  }

  private void release(@Nullable Savepoint savepoint) throws SQLException {
    if (release && savepoint != null) {
      connection.releaseSavepoint(savepoint);
    }
  }
}
