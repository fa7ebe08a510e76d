package io.github.mybatisidempotent.internal.plugin;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.RequestInProgressException;
import io.github.mybatisidempotent.internal.dedup.DedupTable;
import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.dedup.KeyPlaces;
import io.github.mybatisidempotent.internal.dedup.SingleClaim;
import io.github.mybatisidempotent.internal.dedup.StoredKey;
import io.github.mybatisidempotent.internal.dialect.Failure;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.Boundary;
import io.github.mybatisidempotent.internal.transaction.Framework;
import io.github.mybatisidempotent.internal.transaction.KeyedWork;
import io.github.mybatisidempotent.internal.transaction.LocalTransaction;
import io.github.mybatisidempotent.internal.transaction.SessionTransaction;
import io.github.mybatisidempotent.internal.transaction.Transactor;
import io.github.mybatisidempotent.internal.write.GuardedSession;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What one attempt of {@link Once} does on the connection, before and after the work. The work runs
 * between two calls of the session, so that its exceptions are not wrapped and other plugins see no
 * statement inside another. Each step is given its session, because a framework may open a new one
 * for every call.
 */
final class OnceSteps {
  /**
   * The call, and where it runs.
   *
   * @param sessionsOwn whether the session's user ends its transactions, and no framework
   * @param depth how many other calls it is nested in
   */
  record Setting(
      String name,
      Key key,
      boolean storesResult,
      KeyRace race,
      Transactor.State state,
      boolean sessionsOwn,
      int depth) {}

  private final Plans plans;
  private final Setting call;

  /** Null unless the work is running. */
  private @Nullable Atomic attempt;

  private @Nullable SingleClaim claim;
  private @Nullable KeyedWork work;
  private @Nullable DedupTable known;
  private @Nullable Connection tableOn;
  private @Nullable GuardedSession tableOf;
  private @Nullable SessionTransaction blocked;
  private Runnable unpin = () -> {};

  OnceSteps(Plans plans, Setting call) {
    this.plans = plans;
    this.call = call;
  }

  Optional<StoredKey> peek(GuardedSession session) throws SQLException {
    if (call.state != Transactor.State.NONE) {
      session.begin();
    }
    session.flushIfBatching();
    DedupTable table = table(session);
    try {
      return Optional.ofNullable(SingleClaim.peek(call.key, table, call.race.enter()));
    } catch (SQLException e) {
      session.failed(e);
      table.explainMissing(e);
      throw afterFailedClaim(e, session.transaction);
    }
  }

  /** Call after a claim that was won. */
  KeyedWork work() {
    return requireNonNull(work);
  }

  /** Returns the first request's row. Without one, {@link #keep} or {@link #undo} must follow. */
  Optional<StoredKey> claim(GuardedSession session, Transactor transactor) throws SQLException {
    SessionTransaction transaction = session.transaction;
    int waitSeconds = call.race.enter();
    session.begin();
    session.flushIfBatching();
    // A REUSE executor must prepare its statements again, since that is when they are checked.
    session.executor.flushStatements();
    if (!call.sessionsOwn && !transaction.isOpen()) {
      throw new InvalidGuardException(
          call.name
              + ": Its transaction does not cover the data source of the dedup table, so the key could not commit with the work."
              + " Use that data source's transaction manager.");
    }
    DedupTable table = table(session);
    boolean joins = call.state == Transactor.State.CALLERS;
    // MySQL keeps one savepoint of each name.
    Atomic opened =
        Atomic.open(
            transaction,
            "once " + call.depth,
            joins ? Boundary.SAVEPOINT : Boundary.TRANSACTION_ONCE);
    try {
      claim = SingleClaim.of(call.key, table, opened, waitSeconds, !joins);
      if (claim.earlier() != null) {
        opened.succeed(transaction);
        return Optional.of(claim.earlier());
      }
      work = new KeyedWork(call.name, transaction, transactor.places());
    } catch (SQLException e) {
      opened.fail(transaction, e);
      table.explainMissing(e);
      throw afterFailedClaim(e, transaction);
    } catch (RuntimeException | Error e) {
      opened.fail(transaction, e);
      throw e;
    }
    call.race.won();
    opened.markWritten();
    transaction.markWritten();
    if (transaction.connection.routing() instanceof KeyPlaces places) {
      unpin = places.pinOnly(call.key);
    }
    if (call.sessionsOwn && !transaction.isLocal()) {
      blocked = transaction;
      transaction.blockCommit();
    }
    attempt = opened;
    return Optional.empty();
  }

  boolean isBatching() {
    return tableOf != null && tableOf.batch != null;
  }

  /**
   * A batch puts generated keys into its objects only when it is sent, and a result may hold them.
   */
  static boolean flush(GuardedSession session) throws SQLException {
    session.begin();
    session.flushIfBatching();
    return true;
  }

  boolean keep(GuardedSession session, byte @Nullable [] result) throws SQLException {
    flush(session);
    if (!leave()
        || (call.storesResult && !requireNonNull(claim).store(call.key, table(session), result))) {
      throw new InvalidGuardException(
          call.name
              + ": The key was gone when the work returned, so the work is undone."
              + " Do not roll back the transaction, release the key or leave another data source selected inside it.");
    }
    requireNonNull(attempt).succeed(session.transaction);
    attempt = null;
    session.transaction.count(Framework.Event.WRITE, call.name, 1);
    return true;
  }

  /** {@code beyondSavepoint} names what the work has done that only a whole rollback undoes. */
  boolean undo(GuardedSession session, Throwable failure, @Nullable String beyondSavepoint)
      throws SQLException {
    Atomic failed = attempt;
    if (failed == null) {
      return false;
    }
    leave();
    session.begin();
    session.discardPending();
    attempt = null;
    failed.fail(session.transaction, failure);
    if (call.state != Transactor.State.CALLERS) {
      return true;
    }
    LocalTransaction local = session.transaction.isLocal() ? LocalTransaction.current() : null;
    String beyond =
        local != null && local.spansDatabases()
            ? "may have used another database"
            : beyondSavepoint;
    if (beyond != null) {
      Atomic.brokenBy(
          new InvalidGuardException(
              call.name
                  + " failed, and its work "
                  + beyond
                  + ", which a savepoint cannot undo. Let its exception end the transaction, or give it one of its own."),
          session.transaction);
    }
    return true;
  }

  /** For work that could not be undone. */
  void refuseCommit(Throwable failure) {
    if (attempt != null) {
      attempt.refuseCommit(failure);
    }
    LocalTransaction local = LocalTransaction.current();
    if (local != null) {
      local.refuseCommit(
          new InvalidGuardException(call.name + " failed, and could not be undone.", failure));
    }
  }

  /** Returns false if the transaction was ended during the work. */
  private boolean leave() {
    unpin.run();
    unpin = () -> {};
    SessionTransaction left = blocked;
    blocked = null;
    return left == null || left.unblockCommit();
  }

  /** Returns the failure if it is to be thrown as it is. */
  private SQLException afterFailedClaim(SQLException e, SessionTransaction transaction)
      throws SQLException {
    Failure failure = transaction.connection.dialect().classify(e);
    boolean timedOut = failure == Failure.LOCK_TIMEOUT;
    if ((timedOut || failure.lostARace())
        && call.state != Transactor.State.CALLERS
        && !call.race.isOver()) {
      call.race.lose();
      transaction.count(Framework.Event.RETRY, call.name, 1);
      return e;
    }
    if (timedOut
        || Failure.isTimeOut(e)
        || (failure.lostARace() && call.state != Transactor.State.CALLERS)) {
      RequestInProgressException inProgress =
          new RequestInProgressException(
              call.name
                  + ": an earlier request with this key of scope '"
                  + call.key.scope()
                  + "' is still running, and the work did not run for this one. Send it again later.",
              call.key.scope(),
              call.key.parts());
      // As the cause, it could have a retry wait all over again.
      inProgress.addSuppressed(e);
      if (transaction.connection.jdbc().isClosed()) {
        call.race.endWith(inProgress);
      }
      throw inProgress;
    }
    return e;
  }

  /** Looked up once, unless a router may have moved the session to another database since. */
  @SuppressWarnings("ReferenceEquality")
  private DedupTable table(GuardedSession session) throws SQLException {
    Connection current = session.transaction.connection.jdbc();
    if (known == null || session != tableOf || current != tableOn) {
      DedupTable table =
          DedupTable.of(
              session.transaction.connection, plans.statement(KeyOperations.LOGGER), call.name);
      known = call.storesResult ? table.withResults() : table;
      tableOf = session;
      tableOn = current;
    }
    return known;
  }
}
