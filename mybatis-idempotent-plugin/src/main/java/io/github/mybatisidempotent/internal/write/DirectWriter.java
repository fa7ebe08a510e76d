package io.github.mybatisidempotent.internal.write;

import io.github.mybatisidempotent.internal.mapper.KeyProperties;
import io.github.mybatisidempotent.internal.mybatis.DerivedStatement;
import io.github.mybatisidempotent.internal.shard.ShardCheck;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.Boundary;
import java.sql.SQLException;
import java.util.List;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.executor.keygen.NoKeyGenerator;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/** Sends one call as one statement: at once, or into the session's batch. */
public final class DirectWriter extends Writer {
  private final GuardedSession session;
  private Executor executor;
  private @Nullable BatchQueue batch;

  public DirectWriter(Request request) {
    super(request);
    session = request.session();
    executor = session.executor;
    batch = request.returned() == null ? session.batch : null;
  }

  @Override
  protected List<Call> read() throws SQLException {
    MappedStatement statement = request.statement();
    session.begin();
    // What waits is no part of a transaction that the plugin opens, and may raise versions.
    if (request.returned() != null || (plan.dedup != null && !transaction.isOpen())) {
      session.flushIfBatching();
    }
    if (request.returned() == null && ShardCheck.applies(connection, plan.dedup != null)) {
      executor = session.pastBatch(statement, plan.version != null);
      batch = null;
    }
    Call call = new Call(request, 0);
    if (call.key != null && call.version != null && KeyProperties.selectKey(statement) == null) {
      call.refuseUnsafeSql();
    }
    return List.of(call);
  }

  @Override
  protected Boundary boundary() {
    return plan.dedup == null ? Boundary.NONE : Boundary.TRANSACTION;
  }

  @Override
  protected int send(List<Call> calls, Atomic attempt) throws SQLException {
    Call call = calls.get(0);
    try {
      return batch == null ? sendNow(calls, attempt) : queue(call, batch, attempt);
    } catch (Throwable e) {
      // Mapping returned rows may fail after the write.
      boolean mapping =
          request.returned() != null && call.rendered && e instanceof RuntimeException;
      // Freeing the key of a write that did happen would let a resend apply it twice.
      if (call.key != null && (mapping || call.mayHaveWritten())) {
        attempt.markWritten();
      }
      throw e;
    }
  }

  private int sendNow(List<Call> calls, Atomic attempt) throws SQLException {
    Call call = calls.get(0);
    // A selectKey that reads the version could give the object a rival's.
    boolean selects = !(call.statement.getKeyGenerator() instanceof NoKeyGenerator);
    Runnable reset = selects && call.version != null ? call.version.keepShownVersion() : () -> {};
    DerivedStatement derived = plan.borrow(call.statement);
    try {
      DerivedStatement.Sender next = (sql, arguments) -> request.send(executor, sql, arguments);
      int rows =
          call.counted(
              call.send(derived, ShardCheck.around(transaction, Call.keysOf(calls), next)));
      if (!call.missed() || !call.rendered) {
        attempt.markWritten();
      }
      call.requireRendered(rows);
      return rows;
    } finally {
      plan.giveBack(derived);
      reset.run();
    }
  }

  private int queue(Call call, BatchQueue queue, Atomic attempt) throws SQLException {
    int result = queue.add(call);
    attempt.markWritten();
    // A generated key has to be stored before the caller can fill its object with another request.
    if (attempt.ownsTransaction || !call.replaySlots.isEmpty() || session.mustFlushAtOnce(call)) {
      session.flush();
    }
    return result;
  }
}
