package io.github.mybatisidempotent.internal.write;

import io.github.mybatisidempotent.internal.dedup.Claim;
import io.github.mybatisidempotent.internal.jdbc.BoundStatement;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One caller's part in a {@link JointWrite}. One thread at a time uses it. */
public final class Share {
  public final Call call;

  /** The bid that found its key taken, or null if it is no duplicate. */
  @Nullable Claim lostTo;

  /** The call takes it only after the commit, since an attempt may be run again. */
  int count;

  private Share(Call call) {
    this.call = call;
  }

  /**
   * Checks a recorded statement, whose table must have no triggers. Returns null unless its count
   * alone tells its outcome, and a count of 0 leaves nothing to undo.
   */
  public static @Nullable Share of(Call call, Sending sending, BoundStatement sent, Atomic attempt)
      throws SQLException {
    SessionConnection connection = call.request.session().transaction.connection;
    boolean needsMatches =
        call.plan.marksEmptyWrites || (call.plan.rows != null && !call.plan.checksVersion());
    boolean needsMore =
        sending.verify(sent)
            || attempt.ownsTransaction()
            || (needsMatches
                && CountedWrite.of(sent.sql(), connection).hidesUnchangedRows(connection));
    return needsMore ? null : new Share(call);
  }

  /** Equal for two shares that cannot be in one write, or null if any other may join it. */
  public @Nullable Object requestKey() {
    return call.key;
  }

  public boolean isDuplicate() {
    return lostTo != null;
  }

  /** Takes the count of its statement. */
  public void counted(int rows) {
    count = rows;
  }

  boolean fails() {
    return (call.plan.checksVersion() && count == 0)
        || (call.plan.rows != null && !RowRule.accepts(call.expectedRows, count));
  }

  /**
   * Call on the caller's own thread, after the commit. Returns or throws what the call would have
   * alone.
   */
  public int settle(Writer own) throws SQLException {
    if (lostTo != null) {
      new CallKeys(own, null).answerDuplicate(call, lostTo);
      return 0;
    }
    call.counted(count);
    Outcomes.check(List.of(call), own.transaction);
    Outcomes.settle(List.of(call), own.transaction);
    return count;
  }
}
