package io.github.mybatisidempotent.internal.write;

import io.github.mybatisidempotent.internal.mapper.KeyProperties;
import io.github.mybatisidempotent.internal.mybatis.DerivedStatement;
import io.github.mybatisidempotent.internal.shard.ShardCheck;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.Boundary;
import java.sql.SQLException;
import java.util.List;
import org.apache.ibatis.executor.BatchResult;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.executor.keygen.NoKeyGenerator;
import org.jspecify.annotations.Nullable;

/** Sends one call as one statement: at once, or into the session's batch. */
public class DirectWriter extends Writer {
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
    Call call = session.batch == null ? new Call(request, 0) : session.batch.expect(request);
    if (plan.rows != null && plan.rows.hasNoElements(call.expectedRows)) {
      call.restoreVersion();
      return List.of();
    }
    return List.of(call);
  }

  @Override
  protected void prepare(Request arrived, List<Call> calls) throws SQLException {
    Call call = calls.get(0);
    call.request = arrived;
    if (call.key != null
        && call.version != null
        && KeyProperties.selectKey(arrived.statement()) == null) {
      Sending.rehearse(call); // Refuses unsafe SQL before the claim is sent.
    }
    // What waits is no part of a transaction that the plugin opens.
    if (arrived.returned() != null || (call.key != null && !transaction.isOpen())) {
      session.flushIfBatching();
    }
    if (batch != null && (ShardCheck.applies(connection, call.key != null) || !batch.takes(call))) {
      executor = session.pastBatch(arrived.statement(), call.version != null);
      batch = null;
    }
  }

  @Override
  protected Boundary boundary() {
    return plan.dedup == null ? Boundary.NONE : Boundary.TRANSACTION;
  }

  @Override
  protected int send(List<Call> calls, Atomic attempt) throws SQLException {
    Call call = calls.get(0);
    Sending sending = call.sending(attempt);
    try {
      return batch == null
          ? sendNow(calls, sending, attempt)
          : queue(call, sending, batch, attempt);
    } catch (Throwable e) {
      // Freeing the key of a write that did happen would let a resend apply it twice.
      if (call.key != null && sending.mayHaveWritten(e)) {
        attempt.markWritten();
      }
      throw e;
    }
  }

  private int sendNow(List<Call> calls, Sending sending, Atomic attempt) throws SQLException {
    Call call = calls.get(0);
    // A selectKey that reads the version could give the object a rival's.
    boolean selects = !(call.statement().getKeyGenerator() instanceof NoKeyGenerator);
    Runnable reset =
        selects && call.version != null ? call.version.carried.keepShownVersion() : () -> {};
    DerivedStatement derived = plan.statements.borrow(call.statement());
    try {
      DerivedStatement.Sender next =
          (sql, arguments) -> call.request.send(executor, sql, arguments);
      int rows =
          sending.run(derived, executor, ShardCheck.around(transaction, Call.keysOf(calls), next));
      call.counted(rows);
      if (session.batch != null
          && call.request.returned() == null
          && !call.missed()
          && !call.hasWrongCount()) {
        BatchResult result =
            new BatchResult(call.statement(), sending.sql(), call.request.parameter());
        result.setUpdateCounts(new int[] {rows});
        session.batch.unreported.add(result);
      }
      if (rows != 0 || !plan.checksCount()) {
        attempt.markWritten();
      }
      return rows;
    } finally {
      plan.statements.giveBack(derived);
      reset.run();
    }
  }

  private int queue(Call call, Sending sending, BatchQueue queue, Atomic attempt)
      throws SQLException {
    int result = queue.add(call, sending);
    attempt.markWritten();
    // A generated key has to be stored before the caller can fill its object with another request.
    if (attempt.ownsTransaction() || !call.replaySlots.isEmpty() || session.mustFlushAtOnce(call)) {
      session.flushIfBatching();
    }
    return result;
  }
}
