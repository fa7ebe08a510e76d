package io.github.mybatisidempotent.internal.write;

import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.Boundary;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.transaction.SessionTransaction;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The steps in which one kind of write differs from the others. {@link Write} runs them. */
public abstract class Writer {
  public final Request request;
  public final Plan plan;
  public final SessionTransaction transaction;
  public final SessionConnection connection;

  protected Writer(Request request) {
    this.request = request;
    plan = request.plan();
    transaction = request.session().transaction;
    connection = transaction.connection;
  }

  /**
   * Reads the next chunk of calls from the arguments. The first is read above the other plugins and
   * without a connection.
   */
  protected abstract List<Call> read() throws SQLException;

  /** Whether there is another chunk to {@link #read}. */
  protected boolean hasMore() {
    return false;
  }

  /**
   * Takes the latest chunk of an attempt that was rolled back, and returns the next one's first.
   */
  protected List<Call> startOver(List<Call> calls) throws SQLException {
    calls.forEach(Call::prepareForRetry);
    return calls;
  }

  /** The one dedup key of all calls, or null if each has its own or none. */
  protected @Nullable Key sharedKey() {
    return null;
  }

  /** What the other plugins are shown before the write opens. */
  protected Request lead(List<Call> calls) {
    return request;
  }

  /** Takes the lead as it has come out beneath the other plugins. */
  protected abstract void prepare(Request arrived, List<Call> calls) throws SQLException;

  /** What the method returns, given what the other plugins have answered for the lead. */
  protected int result(int answer) {
    return answer;
  }

  protected abstract Boundary boundary();

  /**
   * Sends the calls, and gives each its count as far as that is known by now.
   *
   * @return what the other plugins are told of the lead
   */
  protected abstract int send(List<Call> calls, Atomic attempt) throws SQLException;

  /** The write is whole, though a transaction of the caller's may yet roll it back. */
  protected void succeeded() {}

  /** Takes back what failed sends have put into the caller's objects, versions aside. */
  protected void restoreArguments() {}
}
