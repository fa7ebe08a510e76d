package io.github.mybatisidempotent.internal.write;

import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.KeyedWork;
import io.github.mybatisidempotent.internal.transaction.SessionTransaction;
import java.sql.SQLException;
import java.util.List;

/**
 * The life of a write, which is a list of calls. A single call is a list of one, and a long list
 * comes in chunks.
 */
public final class Write {
  /** Takes a request through the other plugins, and runs the rest of the write beneath them. */
  public interface Plugins {
    int pass(Request lead, Rest rest) throws SQLException;
  }

  /** Goes on with the request as the plugins have left it, and returns what they are to be told. */
  public interface Rest {
    int run(Request arrived) throws SQLException;
  }

  /** A writer whose one call may be written together with those of other callers. */
  public interface Sharing {
    /** Returns the call's count. {@code alone} writes it in the usual way. */
    int write(Request arrived, Call call, Rest alone) throws SQLException;
  }

  private final Writer writer;
  private final SessionTransaction transaction;

  /** The current chunk. */
  private List<Call> calls = List.of();

  private boolean attempted;
  private boolean done;

  public Write(Writer writer) {
    this.writer = writer;
    this.transaction = writer.transaction;
  }

  /** Returns what the method returns. */
  public int run(Plugins plugins) throws SQLException {
    try {
      calls = writer.read();
      return calls.isEmpty() ? 0 : writer.result(plugins.pass(writer.lead(calls), this::arrive));
    } catch (Throwable e) {
      if (!done) {
        restoreArguments();
      }
      throw e;
    }
  }

  private int arrive(Request arrived) throws SQLException {
    if (!(writer instanceof Sharing sharing)) {
      return open(arrived);
    }
    int answer = sharing.write(arrived, calls.get(0), this::open);
    done = true;
    return answer;
  }

  /** Another plugin may choose the data source, so no connection is taken before this. */
  private int open(Request arrived) throws SQLException {
    arrived.session().begin();
    if (writer.plan.dedup == null) {
      KeyedWork.requireInside(transaction.connection, writer.plan.name);
    }
    // A duplicate never reaches the executor, and the caller will now look for the first row.
    if (writer.plan.dedup != null || writer.plan.version == null) {
      arrived.session().executor.clearLocalCache();
    }
    writer.prepare(arrived, calls);
    int answer =
        Atomic.run(
            transaction, writer.request.statement().getId(), writer.boundary(), this::attempt);
    done = true;
    writer.succeeded();
    return answer;
  }

  private int attempt(Atomic attempt) throws SQLException {
    prepareForRetry();
    try {
      return writeChunks(attempt);
    } catch (Throwable e) {
      restoreArguments(); // Before the undo log, which holds the older changes of earlier chunks.
      throw e;
    }
  }

  private int writeChunks(Atomic attempt) throws SQLException {
    CallKeys keys = new CallKeys(writer, attempt);
    Outcomes outcomes = new Outcomes(transaction);
    int answer = 0;
    while (true) {
      List<Call> fresh = keys.claim(calls);
      if (!fresh.isEmpty()) {
        answer = send(fresh, attempt);
        if (outcomes.pass(fresh)) {
          keys.storeGenerated(fresh);
          keys.markEmptyWrites(fresh);
        }
      }
      if (!writer.hasMore()) {
        keys.throwIfRefused();
        outcomes.finish(fresh);
        return answer;
      }
      outcomes.keep(fresh);
      calls = writer.read();
    }
  }

  private int send(List<Call> fresh, Atomic attempt) throws SQLException {
    try {
      return writer.send(fresh, attempt);
    } catch (SQLException e) {
      // In a transaction of our own, the next attempt has a new snapshot.
      if (!attempt.ownsTransaction()) {
        Outcomes.throwIfSnapshotConflict(fresh, Call::isRunning, e, transaction);
      }
      throw e;
    }
  }

  private void prepareForRetry() throws SQLException {
    if (attempted) {
      restoreArguments();
      calls = writer.startOver(calls);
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
