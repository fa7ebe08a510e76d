package io.github.mybatisidempotent.internal.group;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.bulk.CallRecorder;
import io.github.mybatisidempotent.internal.bulk.RecordedCall;
import io.github.mybatisidempotent.internal.dialect.Database;
import io.github.mybatisidempotent.internal.group.Member.State;
import io.github.mybatisidempotent.internal.mybatis.TransactionFields;
import io.github.mybatisidempotent.internal.transaction.Seata;
import io.github.mybatisidempotent.internal.write.Call;
import io.github.mybatisidempotent.internal.write.DirectWriter;
import io.github.mybatisidempotent.internal.write.LeftConnection;
import io.github.mybatisidempotent.internal.write.Request;
import io.github.mybatisidempotent.internal.write.Share;
import io.github.mybatisidempotent.internal.write.Write;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import javax.sql.DataSource;
import org.apache.ibatis.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * One call of a {@code @GroupCommit} method. It takes a connection to see where it stands and to
 * have its statement checked, and gives that back before it waits.
 */
final class GroupWriter extends DirectWriter implements Write.Sharing {
  /** The standard's "transaction resolution unknown". */
  private static final String OUTCOME_UNKNOWN = "08007";

  private final GroupRule rule;
  private final @Nullable TransactionFields fields;

  GroupWriter(Request request, GroupRule rule) {
    super(request);
    this.rule = rule;
    fields = rule.fieldsOf(connection.transaction);
  }

  @Override
  public int write(Request arrived, Call call, Write.Rest alone) throws SQLException {
    // A connection that the session holds may have settings or temporary tables of its own.
    DataSource source = fields == null ? null : fields.nextSource(connection.transaction);
    DataSource pool =
        source == null || Thread.currentThread().isInterrupted() ? null : rule.pools.behind(source);
    if (pool == null || !standsByItself()) {
      return alone.run(arrived);
    }
    Database database = connection.database();
    RecordedCall recorded = null;
    try {
      Lane lane = rule.lane(pool, database, connection.shared.clock);
      if (lane.isPaused()) {
        return alone.run(arrived);
      }
      if (lane.tryEnter(this)) {
        try {
          return alone.run(arrived);
        } finally {
          lane.leave(this);
        }
      }
      call.request = arrived;
      recorded = rule.recorder.record(call);
      if (recorded == null) {
        return alone.run(arrived);
      }
      arrived.session().beforeWritingPastExecutor(arrived.statement(), plan.version != null);
      release();
      return join(new Member(recorded), lane, database, arrived, alone);
    } finally {
      // Whether or not it has met others, so that the session behaves the same under any load.
      if (recorded != null || !needsItsConnection(call)) {
        request.session().left = new LeftConnection(plan.name, database.dialect.syntax());
        release();
      }
    }
  }

  private boolean needsItsConnection(Call call) {
    try {
      return CallRecorder.needsItsConnection(call, connection);
    } catch (SQLException | RuntimeException unreadable) {
      return true; // The call's outcome is settled, and must not be hidden by this.
    }
  }

  /** Takes a connection, and returns whether a write on it is a whole, local transaction. */
  private boolean standsByItself() throws SQLException {
    request.session().begin();
    return !transaction.isOpen()
        && !requireNonNull(fields).sharesConnection(connection.transaction)
        && connection.routing() == null
        && connection.seata() == Seata.Role.NONE
        && connection.dialect().schemaResource() != null;
  }

  private int join(Member member, Lane lane, Database database, Request arrived, Write.Rest alone)
      throws SQLException {
    try {
      lane.await(member);
      if (member.state == State.LEADING && lead(member, lane, database)) {
        member.call.discard();
        return alone.run(arrived); // In its turn, so that the next group can gather meanwhile.
      }
    } finally {
      lane.leave(member);
    }
    Share share = member.call.share;
    if (member.state != State.COMMITTED || share.isDuplicate()) {
      member.call.discard();
    }
    return switch (member.state) {
      case COMMITTED -> share.settle(this);
      case ALONE -> alone.run(arrived);
      case WITHDRAWN ->
          throw new SQLException(
              plan.name
                  + ": The thread was interrupted while the call waited for its group, and nothing was written.",
              "HY008",
              new InterruptedException());
      default ->
          throw new SQLNonTransientConnectionException(
              plan.name
                  + ": The commit of the call's group has failed, and it is unknown whether the call was written."
                  + " Look at the row, or send the call again if it has a request key.",
              OUTCOME_UNKNOWN,
              member.failure);
    };
  }

  /** Sends the group of a member that has the turn. Returns true if it has found itself alone. */
  private boolean lead(Member member, Lane lane, Database database) throws SQLException {
    if (Thread.currentThread().isInterrupted()) {
      member.state = State.WITHDRAWN;
      return false;
    }
    try {
      if (lane.isPaused() || !standsByItself() || connection.database() != database) {
        member.state = State.ALONE;
        return false;
      }
    } catch (SQLException | RuntimeException noConnection) {
      member.call.discard();
      throw noConnection;
    }
    Group group = new Group(this, lane);
    try {
      group.run(member);
    } catch (SQLException e) {
      LogFactory.getLog(GroupWriter.class)
          .warn(plan.name + ": Could not set a group's lock time-out: " + e);
    } finally {
      group.end();
    }
    if (!group.isSingle()) {
      release(); // It may be broken, and members that run alone need one.
    }
    return group.isSingle();
  }

  /** A session that kept its connection could join no later group. */
  private void release() {
    try {
      if (!transaction.isOpen()) {
        // A REUSE executor keeps statements of the connection.
        request.session().executor.flushStatements();
        requireNonNull(fields).release(connection.transaction);
      }
    } catch (SQLException | RuntimeException e) {
      // The call's outcome is settled, and must not be hidden by this.
      LogFactory.getLog(GroupWriter.class)
          .warn(plan.name + ": Could not give a connection back: " + e);
    }
  }
}
