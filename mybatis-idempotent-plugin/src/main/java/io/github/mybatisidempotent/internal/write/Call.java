package io.github.mybatisidempotent.internal.write;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dedup.DedupRule;
import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.dialect.Jdbc;
import io.github.mybatisidempotent.internal.mapper.PropertyPath;
import io.github.mybatisidempotent.internal.mybatis.BoundValues;
import io.github.mybatisidempotent.internal.mybatis.DerivedStatement;
import io.github.mybatisidempotent.internal.sql.Statements;
import io.github.mybatisidempotent.internal.sql.Syntax;
import io.github.mybatisidempotent.internal.sql.UnsafeSqlException;
import io.github.mybatisidempotent.internal.transaction.SharedState;
import io.github.mybatisidempotent.internal.version.VersionedCall;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlCommandType;
import org.jspecify.annotations.Nullable;

/** One execution of an annotated statement: a whole method call, or one element's share of it. */
public final class Call implements DerivedStatement.Renderer {
  public final Plan plan;
  public final MappedStatement statement;
  public final @Nullable Object parameter;
  public final @Nullable VersionedCall version;
  final @Nullable Key key;
  final List<PropertyPath.Slot> replaySlots;

  /** Its position in the caller's collection, or among the writes of a batch. */
  int index;

  /** The row count, while it waits to be checked and settled. */
  @Nullable Integer rows;

  /** Whether MyBatis has asked for the SQL. */
  boolean rendered;

  /** Whether the database has run the statement without an error. */
  boolean executed;

  private final Request request;
  private final Syntax syntax;

  private String sql = "";
  private int returnedRows = -1;

  /** Reads the arguments before the write can change them. */
  public Call(Request request, int index) throws SQLException {
    this.request = request;
    this.index = index;
    plan = request.plan();
    statement = request.statement();
    parameter = request.parameter();
    syntax = request.session().transaction.connection.dialect().syntax();
    VersionedCall read = null;
    try {
      DerivedStatement.checkType(statement);
      read = plan.version == null ? null : new VersionedCall(plan.version, statement, parameter);
      key = plan.dedup == null ? null : plan.dedup.key(parameter);
      replaySlots = plan.dedup == null ? List.of() : plan.dedup.replaySlots(statement, parameter);
    } catch (InvalidGuardException e) {
      if (read != null) {
        read.restore();
      }
      throw plan.refusal(e);
    }
    version = read;
  }

  /** The keys of the calls that have one. */
  public static List<Key> keysOf(List<Call> calls) {
    return calls.get(0).key == null
        ? List.of()
        : calls.stream().map(call -> requireNonNull(call.key)).toList();
  }

  /** Passes the statement down the chain of plugins, and returns what that answers. */
  public int send(DerivedStatement derived, DerivedStatement.Sender next) throws SQLException {
    try {
      return derived.send(this, parameter, next);
    } finally {
      if (version != null) {
        version.showPassedVersion();
      }
    }
  }

  @Override
  public BoundSql render(@Nullable Object arguments) {
    BoundSql toSend = checkedSql(arguments);
    rendered = true;
    return toSend;
  }

  /** With RETURNING the driver gives rows in place of a count, and MyBatis would drop them. */
  @Override
  public void executed(Statement jdbc) {
    executed = true;
    if (version != null && version.returnsRows()) {
      returnedRows = count(jdbc, plan);
    }
  }

  public static int count(Statement executed, Plan plan) {
    try {
      return Jdbc.count(executed);
    } catch (SQLException e) {
      throw new PersistenceException("Could not count the rows that " + plan.name + " wrote", e);
    }
  }

  /** Throws if another plugin has answered in the place of the database. */
  public void requireRendered(int reported) {
    if (!rendered) {
      throw unknownCount(reported);
    }
  }

  /** Takes the count that the executor or the driver gave, and returns the real one. */
  public int counted(int reported) {
    int count = reported < 0 && returnedRows >= 0 ? returnedRows : reported;
    rows = count;
    if (version != null && count > 0) {
      version.dropBoundValues();
    }
    return count;
  }

  public int rowsWritten() {
    return rows == null ? 0 : Math.max(0, rows);
  }

  /** Whether the version check has matched no row. */
  public boolean missed() {
    return plan.checksVersion() && rows != null && rows == 0;
  }

  InvalidGuardException unknownCount(int count) {
    return plan.refusal(
        "The driver gave "
            + count
            + " in place of a row count, so a stale version would go unseen."
            + (count == Statement.SUCCESS_NO_INFO
                ? " Turn off the driver setting that hides batch counts, such as useBulkStmts."
                : " Remove RETURNING, or the plugin that skips the statement."));
  }

  /** Whether some of the SQL may have been applied although the call failed. */
  boolean mayHaveWritten() {
    return executed || (rendered && !Statements.isSingle(sql, syntax));
  }

  /** Forgets an attempt that was rolled back. */
  public void prepareForRetry() {
    if (rendered && BoundValues.hasStream(statement, parameter)) {
      throw plan.refusal(
          "It lost a race for a lock, and cannot run again because it has read its streams. Call it again with new ones.");
    }
    rendered = false;
    executed = false;
    rows = null;
  }

  void restoreVersion() {
    if (version != null) {
      version.restore();
    }
  }

  /** Refuses SQL that cannot be protected before anything is sent, a claim included. */
  void refuseUnsafeSql() {
    try {
      checkedSql(parameter);
    } catch (RuntimeException e) {
      restoreVersion();
      throw e;
    }
  }

  /** Renders the SQL to send, and refuses any that cannot be protected. */
  BoundSql checkedSql(@Nullable Object arguments) {
    BoundSql bound = request.render(arguments);
    SharedState shared = request.session().transaction.connection.shared;
    try {
      BoundSql toSend =
          version == null ? checkWrite(bound, shared) : version.splice(bound, syntax, shared);
      if (statement.getSqlCommandType() == SqlCommandType.SELECT
          && !Statements.returnsRows(bound.getSql(), syntax)) {
        throw new InvalidGuardException(
            "It is a select whose SQL has no RETURNING, so its outcome cannot be seen. Make it an update.");
      }
      sql = bound.getSql();
      return toSend;
    } catch (UnsafeSqlException | InvalidGuardException e) {
      throw plan.refusal(e);
    }
  }

  private BoundSql checkWrite(BoundSql bound, SharedState shared) {
    String text = bound.getSql();
    String verb =
        shared.sqlCache.get(DedupRule.class, syntax, text, () -> Statements.verb(text, syntax));
    if (!Statements.isWrite(verb)) {
      throw new InvalidGuardException(
          "Its SQL is a "
              + verb
              + ", and only INSERT, UPDATE, DELETE, MERGE and REPLACE stay in the key's transaction.");
    }
    return bound;
  }
}
