package io.github.mybatisidempotent.internal.write;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.DuplicateRequestException.Duplicate;
import io.github.mybatisidempotent.IdempotencyException;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.jdbc.BoundStatement;
import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import io.github.mybatisidempotent.internal.mybatis.BoundValues;
import io.github.mybatisidempotent.internal.mybatis.DerivedStatement;
import io.github.mybatisidempotent.internal.mybatis.RenderedStatement;
import io.github.mybatisidempotent.internal.mybatis.Tap;
import io.github.mybatisidempotent.internal.sql.Statements;
import io.github.mybatisidempotent.internal.sql.Syntax;
import io.github.mybatisidempotent.internal.sql.UnsafeSqlException;
import io.github.mybatisidempotent.internal.table.GuardedTables;
import io.github.mybatisidempotent.internal.table.StartingVersion;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.KeyedWork;
import io.github.mybatisidempotent.internal.transaction.SearchPath;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.version.VersionedCall;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.StatementType;
import org.jspecify.annotations.Nullable;

/**
 * One call's statement on its way through MyBatis. It gets the version when it is rendered, and its
 * table and rows are checked just before it runs.
 */
public final class Sending implements DerivedStatement.Renderer {
  public static final String STREAMS_READ =
      "It lost a race for a lock, and cannot run again because it has read its streams. Call it again with new ones.";

  /** Stops a statement whose rows have failed the check. */
  private static final class Stopped extends RuntimeException {
    private static final long serialVersionUID = 1L;

    Stopped() {
      super("A row has another version, so the statement is not sent.", null, false, false);
    }
  }

  private final Call call;
  private final Request request;
  private final Plan plan;
  private final @Nullable VersionedCall version;

  private final @Nullable Atomic attempt;
  private final SessionConnection connection;

  private @Nullable RenderedStatement rendered;
  private @Nullable RowCheck rowCheck;
  private final @Nullable EmptyWrite emptyWrite;

  /** The latest statement that the other plugins have let through before ours had run. */
  private @Nullable BoundStatement sent;

  private @Nullable SearchPath batchPath;
  private boolean checksAtRender;
  private boolean batched;
  private boolean checked;
  private boolean rowsToCount;
  private boolean stopped;
  private boolean executed;
  private boolean queued;
  private int returnedRows = -1;

  /** Without an attempt, it is a rehearsal. */
  Sending(Call call, @Nullable Atomic attempt) {
    this.call = call;
    this.request = call.request;
    this.plan = request.plan();
    this.version = call.version;
    this.attempt = attempt;
    this.connection = request.session().transaction.connection;
    this.emptyWrite =
        plan.marksEmptyWrites && attempt != null
            ? new EmptyWrite(plan.name, request.statement(), attempt, connection)
            : null;
  }

  /** Renders the call's SQL as it would be now, and refuses any that cannot be protected. */
  static void rehearse(Call call) throws SQLException {
    Sending sending = new Sending(call, null);
    sending.render(call.request.parameter());
    requireNonNull(sending.rendered).keepValues();
  }

  /**
   * Runs the statement, and returns its count.
   *
   * @param executor the one that {@code next} ends in
   */
  public int run(DerivedStatement derived, Executor executor, DerivedStatement.Sender next)
      throws SQLException {
    Tap tap = request.session().tap();
    checksAtRender = tap == null;
    int reported;
    try {
      reported =
          record(derived, tap == null ? next : tap.around(executor, this::beforeExecute, next));
    } catch (RuntimeException e) {
      if (stopped) {
        return 0;
      }
      throw e;
    }
    if (!checked && version != null) {
      checkAfterwards();
    }
    int count = stopped ? 0 : reported < 0 && returnedRows >= 0 ? returnedRows : reported;
    return batched || stopped ? count : matched(count);
  }

  /**
   * Takes the driver's count before any other statement runs. Returns it, or with {@code
   * ExpectRows} how many rows matched, which may be more.
   */
  int matched(int count) throws SQLException {
    try {
      if (emptyWrite != null) {
        BoundStatement ran = sent != null ? sent : requireNonNull(rendered);
        int rows = emptyWrite.counted(count, ran, sent != null || checksAtRender, batched);
        call.rowsFound = emptyWrite.rowsFound;
        return rows;
      }
      return rowCheck == null ? count : rowCheck.matched(count, batched);
    } catch (UnsafeSqlException | InvalidGuardException e) {
      throw plan.refusal(e);
    } finally {
      // A bulk write holds a whole chunk of calls.
      sent = null;
      rowCheck = null;
    }
  }

  /** Adds the statement to the executor's batch. It must pick one row if it checks a version. */
  int addToBatch(DerivedStatement derived, Executor executor, SearchPath path) throws SQLException {
    batchPath = path;
    batched = true;
    return run(derived, executor, executor::update);
  }

  /**
   * Passes the statement to an executor that only records it. Call {@link #verify} before it runs.
   */
  public int record(DerivedStatement derived, DerivedStatement.Sender next) throws SQLException {
    try {
      int reported = derived.send(this, request.parameter(), next);
      if (rendered == null) {
        requireNonNull(attempt).markWritten();
        throw plan.unknownCount(reported);
      }
      queued = batched;
      if (call.key != null) {
        requireNonNull(plan.dedup).requireNotFilledIn(call.key, request.parameter());
      }
      return reported;
    } finally {
      if (version != null) {
        version.carried.showPassedVersion();
      }
    }
  }

  @Override
  public BoundSql render(@Nullable Object arguments) throws SQLException {
    // The later elements of a list meet the other plugins after their keys have been claimed.
    Key stored = attempt == null ? null : call.storedAsChanged(arguments);
    if (stored != null) {
      throw Duplicates.exception(
          plan,
          "A request came before, under its key as another plugin changes it",
          "send the list without it",
          List.of(
              new Duplicate(call.index, stored.scope(), requireNonNull(call.key).parts(), null)));
    }
    Syntax syntax = connection.dialect().syntax();
    BoundSql toSend;
    RenderedStatement own;
    try {
      if (version != null) {
        toSend =
            version.render(
                request.statement(), request.given(), arguments, syntax, connection.shared);
        own = version.withoutVersion();
        if (version.sql().mayWriteOthers()) {
          toSend = tables().protect(request.statement(), toSend, version.sql(), connection);
        }
      } else {
        toSend = tables().protect(request.statement(), request.render(arguments), null, connection);
        call.inserted = StartingVersion.areIn(toSend) ? toSend : null;
        own = new RenderedStatement(request.statement(), toSend);
        WrittenTables.of(own.sql(), connection).requireWrite();
      }
      if (request.returned() != null && !Statements.returnsRows(own.sql(), syntax)) {
        throw new InvalidGuardException(
            "It is a select whose SQL has no RETURNING, so its outcome cannot be seen. Make it an update.");
      }
      if (plan.rows != null && attempt != null && rowCheck == null) {
        rowCheck =
            new RowCheck(
                call.expectedRows,
                own.sql(),
                plan.checksVersion(),
                attempt,
                connection,
                request.statement());
      }
    } catch (UnsafeSqlException | InvalidGuardException e) {
      throw plan.refusal(e);
    }
    LeftConnection left = request.session().left;
    if (left != null) {
      left.check(plan.name, own.sql());
    }
    // The arguments may change before a batch is flushed, and a plugin may change them before a
    // retry.
    boolean mayRetry =
        attempt != null && (attempt.ownsTransaction() || !request.session().transaction.isOpen());
    boolean keep = (batched && version != null) || (!checksAtRender && mayRetry);
    rendered = keep ? own.keepValues() : own;
    if (checksAtRender) {
      if (version != null) {
        version.sentAsRendered();
      }
      stopUnlessRowsPass(verifyTables(own));
    }
    // No tap sees a statement that is not prepared.
    if ((rowCheck != null || (emptyWrite != null && version != null))
        && (checksAtRender || request.statement().getStatementType() == StatementType.STATEMENT)) {
      prepareCountNow(new RenderedStatement(request.statement(), toSend).keepValues());
    }
    return toSend;
  }

  /** With RETURNING the driver gives rows in place of a count, and MyBatis would drop them. */
  @Override
  public void executed(Statement jdbc) {
    executed = true;
    if (version != null ? version.returnsRows() : rowCheck != null && rowCheck.returnsRows()) {
      returnedRows = count(jdbc);
    } else if (emptyWrite != null) {
      emptyWrite.readLaterCounts(jdbc, sql());
    }
  }

  private int count(Statement executed) {
    try {
      return Jdbc.count(executed);
    } catch (SQLException e) {
      throw new PersistenceException("Could not count the rows that " + plan.name + " wrote", e);
    }
  }

  /**
   * Checks the tables of a recorded statement.
   *
   * @return whether its rows have to be {@linkplain #lockRows locked} before it runs
   */
  public boolean verify(BoundStatement recorded) throws SQLException {
    if (version != null
        && (request.session().tap() == null || !version.sentAs(recorded, connection))) {
      version.sentAsRendered();
    }
    boolean versionsToLock = verifyTables(recorded);
    rowsToCount = prepareCount(recorded);
    return versionsToLock || rowsToCount;
  }

  /**
   * Locks what {@link #verify} has asked for, and returns whether the statement may run: if it
   * checks a version, it matches rows, and all have the expected one.
   */
  public boolean lockRows() throws SQLException {
    if (rowsToCount) {
      lockToCount();
      return true;
    }
    return lockVersions();
  }

  /** Returns whether the statement may run: it matches rows, and all have the expected version. */
  private boolean lockVersions() throws SQLException {
    if (batched) {
      throw plan.refusal(
          "Another plugin has made it a statement that may match several rows, which cannot be checked in a batch."
              + " Give the table a unique key on the columns of the WHERE, or use a session that does not batch.");
    }
    requireNonNull(attempt).requireTransaction();
    try {
      return requireNonNull(version).lockRows(connection);
    } catch (UnsafeSqlException e) {
      throw plan.refusal(e);
    }
  }

  String sql() {
    return requireNonNull(rendered).sql();
  }

  boolean isRendered() {
    return rendered != null;
  }

  /** Whether some of the SQL may have been applied although the call failed. */
  boolean mayHaveWritten(Throwable failure) throws SQLException {
    // Mapping returned rows may fail after the write.
    boolean mapping =
        request.returned() != null
            && checked
            && failure instanceof RuntimeException
            && !(failure instanceof IdempotencyException);
    return executed
        || queued
        || mapping
        || (checked
            && rendered != null
            && !Statements.isSingle(rendered.sql(), connection.dialect().syntax()));
  }

  void prepareForRetry() {
    if (rendered != null) {
      rendered.restoreArguments();
      if (BoundValues.hasStream(request.statement(), request.parameter())) {
        throw plan.refusal(STREAMS_READ);
      }
    }
  }

  /** A selectKey and the statements of other plugins come this way too. */
  private void beforeExecute(BoundStatement statement) throws SQLException {
    if (version == null || (!checked && version.sentAs(statement, connection))) {
      stopUnlessRowsPass(verifyTables(statement));
    }
    if (!executed) {
      prepareCountNow(statement);
    }
  }

  private void prepareCountNow(BoundStatement statement) throws SQLException {
    if (prepareCount(statement)) {
      lockToCount();
    }
  }

  /** Returns whether the statement's rows have to be locked and counted before it runs. */
  private boolean prepareCount(BoundStatement statement) throws SQLException {
    sent = statement;
    try {
      return rowCheck != null && rowCheck.prepare(statement, batched);
    } catch (UnsafeSqlException | InvalidGuardException e) {
      throw plan.refusal(e);
    }
  }

  private void lockToCount() throws SQLException {
    try {
      requireNonNull(rowCheck).lock();
    } catch (UnsafeSqlException | InvalidGuardException e) {
      throw plan.refusal(e);
    }
  }

  /**
   * A plugin has run the statement on a connection of its own, or with no check that we can read.
   */
  private void checkAfterwards() throws SQLException {
    requireNonNull(attempt).markWritten();
    requireNonNull(version).sentAsRendered();
    if (verifyTables(requireNonNull(rendered))) {
      throw plan.refusal(
          "Another plugin hid the statement, which may match several rows, so it is unknown whether all of them were written."
              + " Pick the row by a unique key.");
    }
  }

  private void stopUnlessRowsPass(boolean several) throws SQLException {
    stopped = several && !lockVersions();
    if (stopped) {
      throw new Stopped();
    }
  }

  private boolean verifyTables(BoundStatement statement) throws SQLException {
    try {
      if (requireNonNull(attempt).reliesOnRollback() || KeyedWork.covers(connection)) {
        WrittenTables.of(statement.sql(), connection)
            .requireRollback(connection, request.statement());
      }
      boolean several =
          version != null
              && version.verify(
                  batched, batchPath != null ? batchPath : attempt.searchPath, connection);
      if (version != null) {
        version.requireCovered(tables(), connection);
      } else if (!checksAtRender) {
        tables().requireRaised(request.statement(), rendered, statement.sql(), connection);
      }
      checked = true;
      return several;
    } catch (UnsafeSqlException | InvalidGuardException e) {
      throw plan.refusal(e);
    }
  }

  private GuardedTables tables() {
    return request.session().tables();
  }
}
