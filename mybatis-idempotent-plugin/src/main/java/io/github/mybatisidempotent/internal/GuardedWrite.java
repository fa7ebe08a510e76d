package io.github.mybatisidempotent.internal;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.dedup.StoredKey;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.executor.keygen.NoKeyGenerator;
import org.apache.ibatis.executor.keygen.SelectKeyGenerator;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.session.RowBounds;
import org.jspecify.annotations.Nullable;

/** Runs one annotated call: claim the key, send the SQL, check the count, and only then raise. */
final class GuardedWrite {
  private final GuardedSession session;
  private final SessionTransaction transaction;
  private final Call call;
  private final DerivedStatement.Sender sender;

  /** Null if the call is sent at once. */
  private final @Nullable BatchQueue batch;

  /** Whether the plugin opens the transaction, and so can run the call again. */
  private final boolean ownsTransaction;

  private boolean sent;

  private GuardedWrite(
      GuardedSession session,
      Call call,
      DerivedStatement.Sender sender,
      @Nullable BatchQueue batch) {
    this.session = session;
    this.transaction = session.transaction;
    this.call = call;
    this.sender = ShardCheck.around(transaction, call.key, sender);
    this.batch = batch;
    this.ownsTransaction = call.key != null && !transaction.isOpen();
  }

  static int update(
      GuardedSession session,
      Plan plan,
      MappedStatement statement,
      @Nullable Object parameter,
      Executor next)
      throws SQLException {
    Call call = begin(session, plan, statement, parameter, null);
    if (ShardCheck.applies(session.transaction.link, call.key)) {
      Executor atOnce = session.pastBatch(next, statement, plan.version != null);
      return new GuardedWrite(session, call, atOnce::update, null).run();
    }
    return new GuardedWrite(session, call, next::update, session.batch).run();
  }

  /** For a write with RETURNING, mapped as a select. */
  static <E> List<E> query(
      GuardedSession session,
      Plan plan,
      MappedStatement statement,
      @Nullable Object parameter,
      @Nullable BoundSql given,
      Executor next)
      throws SQLException {
    session.flushIfBatching();
    Call call = begin(session, plan, statement, parameter, given);
    List<E> returned = new ArrayList<>();
    DerivedStatement.Sender sender =
        (derived, arguments) -> {
          returned.clear();
          try {
            returned.addAll(
                next.query(derived, arguments, RowBounds.DEFAULT, Executor.NO_RESULT_HANDLER));
          } catch (RuntimeException e) {
            // Mapping the rows may fail after the write.
            call.executed = call.rendered != null;
            throw e;
          }
          call.executed = true;
          return returned.size();
        };
    return new GuardedWrite(session, call, sender, null).run() == 0 ? new ArrayList<>() : returned;
  }

  private static Call begin(
      GuardedSession session,
      Plan plan,
      MappedStatement statement,
      @Nullable Object parameter,
      @Nullable BoundSql given)
      throws SQLException {
    session.begin();
    if (plan.dedup != null && !session.transaction.isOpen()) {
      session.flushIfBatching(); // What waits is no part of the plugin's transaction, and may raise
      // versions.
    }
    Link link = session.transaction.link;
    return new Call(plan, statement, parameter, given, link.guards, link.dialect().syntax());
  }

  private int run() throws SQLException {
    Key key = call.key;
    try {
      if (key == null) {
        return write();
      }
      if (call.plan.version != null
          && !(call.statement.getKeyGenerator() instanceof SelectKeyGenerator)) {
        call.render(call.parameter); // Refuses unsafe SQL before the claim is sent.
      }

      return OwnTransaction.retrying(transaction, call.statement, () -> claimAndWrite(key));
    } catch (Throwable e) {
      call.restoreVersion();
      throw e;
    }
  }

  private int claimAndWrite(Key key) throws SQLException {
    if (sent) {
      BoundValues.requireNoStream(call.plan, call.statement, call.parameter);
    }
    call.executed = false;
    return Claims.around(
        transaction,
        call.statement,
        call.plan.name,
        List.of(key),
        claim -> {
          StoredKey earlier = claim.earlier(key);
          if (earlier != null) {
            return duplicate(key, earlier);
          }
          try {
            sent = true;
            return write();
          } catch (Throwable e) {
            call.restoreVersion();
            // Freeing the key of a write that did happen would let a resend apply it twice.
            if (ownsTransaction
                || (!(e instanceof StaleVersionException) && call.mayHaveWritten())) {
              transaction.doom(e);
            }
            throw e;
          }
        });
  }

  private int duplicate(Key key, StoredKey earlier) throws SQLException {
    call.restoreVersion();
    transaction.distrust(SharedCache.of(call.statement));
    transaction.count(Host.Event.DUPLICATE, call.statement, 1);
    if (requireNonNull(call.plan.dedup).onDuplicate != OnDuplicate.THROW
        && DedupRule.replay(earlier, call.replaySlots)) {
      return 0;
    }
    throw Claims.duplicate(
        call.plan.name,
        List.of(
            new DuplicateRequestException.Duplicate(
                0, key.scope(), key.parts(), earlier.firstSeen())));
  }

  private int write() throws SQLException {
    if (batch != null) {
      int result = batch.add(call);
      // A generated key has to be stored before the caller can fill its object with another
      // request.
      if (ownsTransaction || !call.replaySlots.isEmpty() || session.mustFlushAtOnce(call)) {
        session.flush();
        call.executed = true;
        storeGeneratedKey();
      }
      return result;
    }
    int rows = send();
    if (call.checksVersion() && rows == 0) {
      throw stale(null);
    }
    if (call.rendered == null || (call.checksVersion() && rows < 0)) {
      InvalidGuardException unknown = Conflicts.unknownCount(call, rows);
      transaction.doom(unknown);
      throw unknown;
    }
    storeGeneratedKey();
    transaction.applied(call);
    return rows;
  }

  private int send() throws SQLException {
    DerivedStatement derived = call.plan.borrow(call.statement);
    try {
      return call.rows(derived.send(call, sender));
    } catch (SQLException e) {
      Link link = transaction.link;
      if (ownsTransaction
          || call.versioned == null
          || !call.checksVersion()
          || !link.dialect().isSnapshotConflict(e, link.connection())) {
        throw e;
      }
      transaction.abandon(e);
      StaleVersionException stale = stale(e);
      transaction.lost(stale);
      throw stale;
    } finally {
      call.plan.giveBack(derived);
      if (call.version != null && !(call.statement.getKeyGenerator() instanceof NoKeyGenerator)) {
        call.version.reset();
      }
    }
  }

  private StaleVersionException stale(@Nullable SQLException cause) throws SQLException {
    Conflicts conflicts = new Conflicts(transaction);
    conflicts.add(0, call, new Probe(call));
    return conflicts.toException(cause);
  }

  private void storeGeneratedKey() throws SQLException {
    if (!call.replaySlots.isEmpty()) {
      transaction
          .link
          .dedupTable(call.statement, call.plan.name)
          .storeGenerated(Map.of(requireNonNull(call.key), call.generatedValues()));
    }
  }
}
