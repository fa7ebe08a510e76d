package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.internal.mapper.KeyProperties;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.write.Call;
import io.github.mybatisidempotent.internal.write.Share;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import org.apache.ibatis.logging.Log;
import org.apache.ibatis.logging.jdbc.ConnectionLogger;
import org.jspecify.annotations.Nullable;

/** One caller's statement, with its final SQL and values. One thread at a time uses it. */
public final class RecordedCall {
  /** Brings equal SQL together, and has all groups lock their rows in the same order. */
  public static final Comparator<RecordedCall> ORDER =
      Comparator.<RecordedCall, String>comparing(call -> call.row.sql)
          .thenComparing(call -> call.rowOrder);

  /** Hears that one more call has its count. */
  public interface Progress {
    void run() throws SQLException;
  }

  public final Share share;
  private final RecordedStatement row;
  private final String rowOrder;
  private final KeyProperties keys;

  /** The same properties as recorded: a plugin may have filled in an id. */
  private final KeyProperties recordedKeys;

  /** The arguments before the other plugins' handlers saw them, if there are such plugins. */
  private final ObjectSnapshots.@Nullable Snapshot before;

  RecordedCall(
      Share share,
      RecordedStatement row,
      String rowOrder,
      KeyProperties keys,
      ObjectSnapshots.@Nullable Snapshot before) {
    this.share = share;
    this.row = row;
    this.rowOrder = rowOrder;
    this.keys = keys;
    this.before = before;
    recordedKeys = new KeyProperties(row.statement());
    recordedKeys.save(row.parameter);
  }

  /** Takes back the keys that the database has generated for it. */
  public void forgetKeys() {
    recordedKeys.restore();
  }

  /** Call on the caller's thread if it was not written. Leaves the arguments as they were. */
  public void discard() {
    discard(share.call, keys, before);
  }

  static void discard(Call call, KeyProperties keys, ObjectSnapshots.@Nullable Snapshot before) {
    keys.restore();
    if (before != null) {
      before.edits().forEach(Edit::undo);
    }
    call.prepareForRetry();
  }

  /**
   * Sends calls in their order and in few statements, and gives each its count.
   *
   * @param seconds the time-out of each statement, or null for the calls' own
   * @param afterEach is run when a call has its count. It may throw to stop the rest
   */
  public static void send(
      List<RecordedCall> calls,
      SessionConnection connection,
      Atomic attempt,
      @Nullable Integer seconds,
      Progress afterEach)
      throws SQLException {
    Log log = calls.get(0).share.call.statement().getStatementLog();
    Connection jdbc =
        log.isDebugEnabled()
            ? ConnectionLogger.newInstance(connection.jdbc(), log, 0)
            : connection.jdbc();
    try (RowSender sender = new RowSender(connection, attempt.savepoints(), false)) {
      sender.avoidLongBatches();
      for (int next = 0; next < calls.size(); ) {
        int first = next;
        for (; next < calls.size(); next++) {
          RecordedStatement row = calls.get(next).row;
          row.moveTo(jdbc, seconds);
          if (!sender.group.fits(row)) {
            break;
          }
          sender.group.add(row);
        }
        sender.send(
            true,
            (index, count) -> {
              calls.get(first + index).share.counted(count);
              afterEach.run();
              return count;
            });
      }
    }
  }
}
