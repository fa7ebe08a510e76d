package io.github.mybatisidempotent.internal.write;

import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.SessionTransaction;
import java.sql.SQLException;
import java.util.List;

/** The life of a write, which is a list of calls. A single call is a list of one. */
public final class Write {
  private final Writer writer;
  private final SessionTransaction transaction;
  private List<Call> calls = List.of();
  private boolean attempted;

  public Write(Writer writer) {
    this.writer = writer;
    this.transaction = writer.transaction;
  }

  /** Returns what the method returns. */
  public int run() throws SQLException {
    try {
      calls = writer.read();
      return calls.isEmpty()
          ? 0
          : Atomic.run(
              transaction, writer.request.statement().getId(), writer.boundary(), this::attempt);
    } catch (Throwable e) {
      restoreArguments();
      throw e;
    }
  }

  private int attempt(Atomic attempt) throws SQLException {
    prepareForRetry();
    CallKeys keys = CallKeys.claim(calls, transaction, attempt);
    if (keys.fresh.isEmpty()) {
      return 0;
    }
    int result = send(keys.fresh, attempt);
    Outcomes.check(keys.fresh, transaction);
    keys.storeGenerated();
    Outcomes.settle(keys.fresh, transaction);
    return result;
  }

  private int send(List<Call> fresh, Atomic attempt) throws SQLException {
    try {
      return writer.send(fresh, attempt);
    } catch (SQLException e) {
      // In a transaction of our own, the next attempt has a new snapshot.
      if (!attempt.ownsTransaction) {
        Outcomes.throwIfSnapshotConflict(
            fresh, call -> call.rendered && call.rows == null, e, transaction);
      }
      throw e;
    }
  }

  private void prepareForRetry() {
    if (attempted) {
      restoreArguments();
      writer.request.forgetReturned();
      calls.forEach(Call::prepareForRetry);
    }
    attempted = true;
  }

  private void restoreArguments() {
    writer.restoreArguments();
    for (int i = calls.size() - 1; i >= 0; i--) {
      calls.get(i).restoreVersion();
    }
  }
}
