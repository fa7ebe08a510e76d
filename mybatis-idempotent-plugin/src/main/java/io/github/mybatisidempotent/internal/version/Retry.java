package io.github.mybatisidempotent.internal.version;

import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.mybatis.RenderedStatement;
import io.github.mybatisidempotent.internal.transaction.Backoff;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.transaction.TurnHints;
import io.github.mybatisidempotent.internal.transaction.Turns;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.transaction.Transaction;
import org.jspecify.annotations.Nullable;

/**
 * What happens between the attempts of one retried call. After a conflict it waits for its turn at
 * the row, and the next attempt locks that row before it reads.
 *
 * <p>A thread holds at most one turn, and none while it waits for another, so turns cannot deadlock
 * among themselves.
 */
public final class Retry implements AutoCloseable {
  /**
   * The caller's own code opens the sessions, so nothing but the thread leads from them to here.
   */
  private static final ThreadLocal<@Nullable Retry> CURRENT = new ThreadLocal<>();

  /**
   * Spares each statement the look-up until the first use. A thread needs to see only its own
   * write.
   */
  private static boolean everUsed;

  /** A session's connection, with all earlier writes sent. */
  public interface Connector {
    SessionConnection connect() throws SQLException;
  }

  private record Method(TurnHints hints, Object name, List<@Nullable Object> arguments) {}

  private final @Nullable Retry outer = CURRENT.get();
  private final Backoff backoff;
  private AttemptLog log = new AttemptLog();
  private boolean firstAttempt = true;
  private boolean mayQueue;
  private @Nullable Method method;
  private @Nullable WrittenRow stale;
  private final EarlyLocking locks = new EarlyLocking();
  private @Nullable Object latestSession;
  private Turns.@Nullable Turn turn;
  private int lossesInTurn;

  /** What gave the first attempt a turn, until the attempt has written that row. */
  private TurnHints.@Nullable Hint unconfirmed;

  private boolean wrote;

  private Retry(Backoff backoff) {
    this.backoff = backoff;
    mayQueue = outer == null || (outer.mayQueue && outer.turn == null && outer.log.isEmpty());
  }

  public static Retry begin(Backoff backoff) {
    noteOtherLock();
    Retry retry = new Retry(backoff);
    everUsed = true;
    CURRENT.set(retry);
    return retry;
  }

  /** Null unless this thread is in an attempt. */
  public static @Nullable Retry current() {
    return everUsed ? CURRENT.get() : null;
  }

  /** Call when a statement takes a lock that its SQL does not show. */
  public static void noteOtherLock() {
    Retry retry = current();
    if (retry != null && !retry.log.isEmpty()) {
      retry.log.add(null, null, null);
    }
  }

  /**
   * Call before work that may take locks which the SQL of the thread's statements does not show.
   * Throws if the attempt has to be given up.
   */
  public static void beforeUnseenWork() {
    noteOtherLock();
    for (Retry retry = current(); retry != null; retry = retry.outer) {
      retry.locks.beforeOtherLock();
    }
  }

  /** Throws if the attempt has been given up. */
  public static void beforeCommit(Executor session) {
    for (Retry retry = current(); retry != null; retry = retry.outer) {
      retry.locks.beforeCommit(session.getTransaction());
    }
  }

  /** Call as the session's transaction ends, and before it lets go of its connection. */
  public static void transactionEnds(Executor session) {
    for (Retry retry = current(); retry != null; retry = retry.outer) {
      retry.locks.ended(session.getTransaction());
    }
  }

  /** Call before waiting for a lock whose holder may be waiting for this thread's turn. */
  public static void beforeWaitingForLock() {
    beforeUnseenWork();
    for (Retry retry = current(); retry != null; retry = retry.outer) {
      retry.leaveQueue();
    }
  }

  /**
   * For a framework that takes the connection before the first statement, and so has to queue
   * earlier. Call at the start of the first attempt.
   *
   * @param inTransaction whether the caller holds a connection, which must not wait in a queue
   */
  public void beforeMethod(
      TurnHints hints, Object name, @Nullable Object[] arguments, boolean inTransaction) {
    mayQueue &= !inTransaction;
    List<@Nullable Object> values = Arrays.asList(arguments);
    method = new Method(hints, name, values);
    if (mayQueue && !hints.isEmpty()) {
      follow(hints.find(name, () -> values));
    }
  }

  /** Call before each of the application's statements. */
  public void beforeStatement(
      Transaction session,
      MappedStatement statement,
      @Nullable Object parameter,
      Turns turns,
      Connector connector)
      throws SQLException {
    if (!turns.queries.isEmpty()
        && firstAttempt
        && mayQueue
        && turn == null
        && log.isEmpty()
        && MyBatisInternals.hasNoConnectionYet(session)) {
      follow(turns.queries.find(statement.getId(), () -> values(statement, parameter, "")));
    }
    for (Retry retry = this; retry != null; retry = retry.outer) {
      retry.locks.beforeStatement(session, statement, parameter, connector);
    }
    locks.takeIfDue(session, statement, log, connector);
    latestSession = session;
    log.add(session, statement, parameter);
  }

  /** Takes the row of a guarded write, or null if it may match several. */
  void writes(@Nullable WrittenRow row) {
    log.writes(row);
    locks.writes(latestSession);
    wrote = true;
    if (unconfirmed != null && turn != null && row != null && row.id().equals(turn.row())) {
      unconfirmed = null;
    }
  }

  static void noteWritten(WrittenRow row) {
    for (Retry retry = current(); retry != null; retry = retry.outer) {
      retry.locks.written(row);
    }
  }

  /**
   * Call after a failed attempt. Returns true, at most once, if its early lock was to blame. The
   * next attempt can then start at once.
   */
  public boolean failedByEarlyLock() {
    if (!locks.endAttempt()) {
      return false;
    }
    stale = null;
    log = new AttemptLog();
    return !isInterrupted();
  }

  static void noteStale(@Nullable WrittenRow row) {
    Retry retry = current();
    if (retry != null) {
      retry.stale = row;
    }
  }

  /**
   * Waits after a failed attempt, counted from 1: for its turn if the row is known, and otherwise
   * for a random time. Returns false if the thread is interrupted.
   */
  public boolean awaitNextAttempt(int attempt) {
    judgeHint();
    WrittenRow row = stale;
    AttemptLog failed = log;
    stale = null;
    log = new AttemptLog();
    firstAttempt = false;
    locks.plan(row == null ? null : failed.locksFor(row));
    if (row != null && turn != null && turn.row().equals(row.id())) {
      // The rival is one that does not queue. The lock stops it, where there can be one.
      return ++lossesInTurn == 1 ? !isInterrupted() : backoff.pause(lossesInTurn - 1);
    }
    leaveQueue();
    Turns.Turn place = row != null && mayQueue ? row.turns().join(row.id()) : null;
    if (row == null || place == null) {
      return backoff.pause(attempt);
    }
    turn = place;
    teach(row, failed, place);
    await(place);
    return !isInterrupted();
  }

  @Override
  public void close() {
    CURRENT.set(outer);
    locks.endAttempt();
    judgeHint();
    leaveQueue();
  }

  private void teach(WrittenRow row, AttemptLog failed, Turns.Turn place) {
    if (method != null) {
      method.hints.learn(method.name, method.arguments, row.key(), place);
    }
    AttemptLog.Step first = failed.isEmpty() ? null : failed.first();
    if (first != null && first.statement != null && first.isQuery()) {
      List<@Nullable Object> values = values(first.statement, first.parameter, row.facts().table());
      if (!values.isEmpty()) {
        row.turns().queries.learn(first.statement.getId(), values, row.key(), place);
      }
    }
  }

  /** The values that a query binds, or none unless its SQL has the word. */
  private static List<@Nullable Object> values(
      MappedStatement query, @Nullable Object parameter, String word) {
    List<@Nullable Object> values = new ArrayList<>();
    try {
      BoundSql sql = query.getBoundSql(parameter);
      if (sql.getSql().toLowerCase(Locale.ROOT).contains(word.toLowerCase(Locale.ROOT))) {
        RenderedStatement rendered = new RenderedStatement(query, sql);
        for (int i = 0; i < sql.getParameterMappings().size(); i++) {
          values.add(rendered.value(i));
        }
      }
      return values;
    } catch (RuntimeException needsAPluginFirst) {
      return List.of();
    }
  }

  private void follow(TurnHints.@Nullable Hint hint) {
    Turns.Turn place = hint == null ? null : hint.join();
    if (place != null) {
      await(place);
      unconfirmed = turn == null ? null : hint;
    }
  }

  private void await(Turns.Turn place) {
    turn = place.await() ? place : null;
  }

  private void judgeHint() {
    if (unconfirmed != null) {
      unconfirmed.missed(wrote);
      unconfirmed = null;
    }
  }

  private void leaveQueue() {
    if (turn != null) {
      turn.leave();
      turn = null;
    }
    unconfirmed = null;
    lossesInTurn = 0;
  }

  private static boolean isInterrupted() {
    return Thread.currentThread().isInterrupted();
  }
}
