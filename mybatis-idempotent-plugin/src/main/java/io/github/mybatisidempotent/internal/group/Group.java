package io.github.mybatisidempotent.internal.group;

import io.github.mybatisidempotent.internal.bulk.RecordedCall;
import io.github.mybatisidempotent.internal.dialect.BulkDialect;
import io.github.mybatisidempotent.internal.dialect.Dialects;
import io.github.mybatisidempotent.internal.dialect.Failure;
import io.github.mybatisidempotent.internal.group.Member.State;
import io.github.mybatisidempotent.internal.jdbc.Causes;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.Boundary;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.write.JointWrite;
import io.github.mybatisidempotent.internal.write.Writer;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.ibatis.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * The calls that one caller, the leader, writes in one transaction on its own connection. Whatever
 * goes wrong before the commit, nothing is written, and each caller runs its call itself and so
 * gets its own error.
 */
final class Group {
  /** How long a statement may take, and how long the group may go on starting new ones. */
  private static final int SECONDS = 1;

  /** Each bad row costs the group one more try. */
  private static final int MAX_TRIES = 4;

  private final Writer leader;
  private final Lane lane;
  private final List<Member> members = new ArrayList<>();

  /** The members whose calls are in the transaction, in the order in which they are sent. */
  private final List<Member> sending = new ArrayList<>();

  private List<Member> fresh = List.of();

  /** How many of the fresh calls have their counts, or -1 while none of them is being sent. */
  private int counted = -1;

  private long deadline;
  private State outcome = State.ALONE;
  private @Nullable Throwable failure;

  Group(Writer leader, Lane lane) {
    this.leader = leader;
    this.lane = lane;
  }

  /**
   * Sends the leader's own call and all that wait. The leader must have its connection, so that
   * nobody waits for the pool with it. Call {@link #end} whatever happens.
   */
  void run(Member own) throws SQLException {
    members.add(own);
    lane.takeInto(members);
    Set<Object> keys = new HashSet<>();
    for (Member member : members) {
      // A resend has to see how the first request ends.
      Object key = member.call.share.requestKey();
      if (key == null || keys.add(key)) {
        sending.add(member);
      }
    }
    if (sending.size() > 1) {
      sending.sort(Comparator.comparing(member -> member.call, RecordedCall.ORDER));
      writeWithinLimit();
    }
  }

  /** Whether there was nobody to share a transaction with. */
  boolean isSingle() {
    return members.size() == 1;
  }

  /** Tells every member how its call has ended. */
  void end() {
    for (int i = 0; outcome != State.ALONE && i < sending.size(); i++) {
      sending.get(i).failure = failure;
      sending.get(i).wake(outcome);
    }
    for (Member member : members) {
      if (member.state == State.TAKEN || member.state == State.LEADING) {
        member.wake(State.ALONE);
      }
    }
  }

  private void writeWithinLimit() throws SQLException {
    SessionConnection connection = leader.connection;
    BulkDialect dialect = connection.dialect().bulk();
    deadline = lane.now() + TimeUnit.SECONDS.toNanos(SECONDS);
    if (dialect.timesOutLockWaits()) {
      connection.limitStatements(SECONDS);
      try {
        write(SECONDS);
      } finally {
        connection.limitStatements(null);
      }
    } else {
      int usual = dialect.swapLockTimeout(SECONDS * 1000, connection.jdbc());
      try {
        write(null);
      } finally {
        dialect.swapLockTimeout(usual, connection.jdbc());
      }
    }
  }

  private void write(@Nullable Integer seconds) {
    String statement = leader.request.statement().getId();
    for (int tries = 0; tries < MAX_TRIES && sending.size() > 1; tries++) {
      try {
        Atomic.run(
            leader.transaction,
            statement,
            Boundary.TRANSACTION,
            attempt -> attempt(attempt, seconds));
        outcome = State.COMMITTED;
        return;
      } catch (SQLException | RuntimeException e) {
        if (!dropBadRow(e)) {
          return;
        }
      }
    }
  }

  private boolean attempt(Atomic attempt, @Nullable Integer seconds) throws SQLException {
    // Atomic starts over only after a failure that has rolled the transaction back.
    outcome = State.ALONE;
    counted = -1;
    checkDeadline();
    // An earlier attempt may have given out the ids of rows that are gone.
    sending.forEach(member -> member.call.forgetKeys());
    JointWrite.attempt(
        leader,
        sending.stream().map(member -> member.call.share).toList(),
        attempt,
        () -> send(attempt, seconds));
    outcome = State.UNKNOWN; // From here on, until the commit is answered.
    return true;
  }

  private void send(Atomic attempt, @Nullable Integer seconds) throws SQLException {
    fresh = sending.stream().filter(member -> !member.call.share.isDuplicate()).toList();
    if (!fresh.isEmpty()) {
      checkDeadline();
      counted = 0;
      RecordedCall.send(
          fresh.stream().map(member -> member.call).toList(),
          leader.connection,
          attempt,
          seconds,
          () -> {
            if (++counted < fresh.size()) {
              checkDeadline();
            }
          });
      counted = -1;
    }
  }

  /** Takes the failure of an attempt, and returns whether the others can be tried without a row. */
  private boolean dropBadRow(Exception e) {
    SQLException sql = Causes.find(e, SQLException.class);
    if (outcome == State.UNKNOWN) {
      failure = e;
      outcome = sql != null && Failure.refusedCommit(sql) ? State.ALONE : State.UNKNOWN;
      return false;
    }
    LogFactory.getLog(Group.class)
        .debug(leader.plan.name + ": a group was rolled back after a " + e.getClass().getName());
    if (sql == null) {
      return false;
    }
    if (Failure.isCutOff(sql) || Dialects.classifyAny(sql) == Failure.LOCK_TIMEOUT) {
      lane.pause();
      return false;
    }
    // A run that fails is sent again row by row, so the error is that of the first with no count.
    return counted >= 0 && counted < fresh.size() && sending.remove(fresh.get(counted));
  }

  private void checkDeadline() throws SQLTimeoutException {
    if (deadline - lane.now() < 0) {
      throw new SQLTimeoutException("The group has used up its time.");
    }
  }
}
