package io.github.mybatisidempotent.internal.write;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dedup.DedupTable;
import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.mapper.PropertyPath;
import io.github.mybatisidempotent.internal.mybatis.DerivedStatement;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.version.VersionedCall;
import java.sql.SQLException;
import java.util.List;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/** One execution of an annotated statement: a whole method call, or one element's share of it. */
public final class Call {
  public final Plan plan;
  public final @Nullable VersionedCall version;
  @Nullable Key key;

  /** Where the caller's own arguments take a generated key, if that is to be replayed. */
  final List<PropertyPath.Slot> replaySlots;

  /** What {@code @ExpectRows} asks of it, if its plan has that. */
  final int expectedRows;

  /** How many rows it has found to write, or -1. Only a plan that marks empty writes finds out. */
  int rowsFound = -1;

  /** As the caller made it, and later as the other plugins have left it. */
  public Request request;

  /** Its position in the caller's collection, or among the writes of a batch. */
  int index;

  /** Its SQL, if that gives versions to new rows whose objects are to get them too. */
  @Nullable BoundSql inserted;

  /** The row count, while it waits to be checked and settled. */
  @Nullable Integer rows;

  /** Its latest way through MyBatis, if it has set out. */
  private @Nullable Sending sending;

  /** The changed form of its key that was last looked for. */
  private @Nullable Key sought;

  /** Reads the arguments before the write or another plugin can change them. */
  public Call(Request request, int index) {
    this.request = request;
    this.index = index;
    plan = request.plan();
    MappedStatement statement = request.statement();
    Object parameter = request.parameter();
    try {
      DerivedStatement.checkType(statement);
      version = plan.version == null ? null : new VersionedCall(plan.version, statement, parameter);
      key =
          plan.dedup == null
              ? null
              : plan.dedup.key(
                  statement,
                  parameter,
                  plan.version == null ? null : plan.version.path,
                  request.startingVersions());
      expectedRows = plan.rows == null ? 0 : plan.rows.expected(parameter);
      replaySlots = plan.dedup == null ? List.of() : plan.dedup.replaySlots(statement, parameter);
    } catch (InvalidGuardException e) {
      throw plan.refusal(e);
    }
  }

  /** The keys of the calls that have one. */
  public static List<Key> keysOf(List<Call> calls) {
    return calls.get(0).key == null
        ? List.of()
        : calls.stream().map(call -> requireNonNull(call.key)).toList();
  }

  public int index() {
    return index;
  }

  public MappedStatement statement() {
    return request.statement();
  }

  /** Starts its way through MyBatis. */
  public Sending sending(Atomic attempt) {
    sending = new Sending(this, attempt);
    return sending;
  }

  /**
   * Tables of format 1 may hold a key as another plugin had changed it, such as encrypted. Returns
   * that form of the key if it is stored.
   */
  @Nullable Key storedAsChanged(@Nullable Object arguments) throws SQLException {
    SessionConnection connection = request.session().transaction.connection;
    if (key == null || connection.shared.plugins.others().isEmpty()) {
      return null;
    }
    Key changed = requireNonNull(plan.dedup).asChanged(key, arguments);
    if (changed == null || changed.equals(sought)) {
      return null;
    }
    sought = changed;
    return DedupTable.of(connection, statement(), plan.name).find(changed).isPresent()
        ? changed
        : null;
  }

  /** Takes the row count. */
  public void counted(int count) {
    rows = count;
    if (version != null && count > 0 && !version.wroteOtherRows(count)) {
      version.dropBoundValues();
    }
  }

  /** Takes the count of one statement for many calls, which shows only whether all have missed. */
  public void countedAsPartOf(Call whole) {
    counted(1);
    inserted = whole.inserted;
    whole.inserted = null;
    rowsFound = whole.matchedNoRow() ? 0 : -1;
  }

  /** Whether it is sure to have matched no row. */
  boolean matchedNoRow() {
    return rowsFound == 0;
  }

  /** Whether one statement for so many elements has found some rows, but too few for all. */
  public boolean missedSomeOf(int elements) {
    return rowsFound > 0 && rowsFound < elements;
  }

  /** As {@link Sending#matched}, for a statement that was recorded or queued and has now run. */
  public int matched(int count) throws SQLException {
    return requireNonNull(sending).matched(count);
  }

  public int rowsWritten() {
    return rows == null ? 0 : Math.max(0, rows);
  }

  /** Whether the version check has failed. */
  public boolean missed() {
    return plan.checksVersion()
        && rows != null
        && (rows == 0 || requireNonNull(version).wroteOtherRows(rows));
  }

  /** Whether it has a count that {@code @ExpectRows} does not accept. */
  boolean hasWrongCount() {
    return plan.rows != null && rows != null && !RowRule.accepts(expectedRows, rows);
  }

  /** The user's SQL, once it has set out. */
  String sql() {
    return requireNonNull(sending).sql();
  }

  /** The same, or null if it has not set out. */
  public @Nullable String renderedSql() {
    return sending != null && sending.isRendered() ? sending.sql() : null;
  }

  /** Whether its statement has set out, and no count has come back. */
  boolean isRunning() {
    return sending != null && sending.isRendered() && rows == null;
  }

  /** Forgets an attempt that was rolled back. */
  public void prepareForRetry() {
    if (sending != null) {
      sending.prepareForRetry();
    }
    request.forgetReturned();
    sending = null;
    sought = null;
    rows = null;
    rowsFound = -1;
  }

  void restoreVersion() {
    if (version != null) {
      version.carried.restore();
    }
  }
}
