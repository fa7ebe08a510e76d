package io.github.mybatisidempotent.internal.write;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.TableShape.Trait;
import io.github.mybatisidempotent.internal.jdbc.BoundStatement;
import io.github.mybatisidempotent.internal.sql.CountedSql;
import io.github.mybatisidempotent.internal.sql.Statements;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/**
 * The count of one statement that has {@code @ExpectRows}. Before the statement runs, this makes
 * sure that a wrong count can be taken back. Afterwards it finds how many rows matched, where the
 * driver may have counted only those that changed.
 */
final class RowCheck {
  private final int expected;
  private final Atomic attempt;
  private final SessionConnection connection;
  private final MappedStatement statement;

  /** A version check leaves no row unchanged. */
  private final boolean changesEveryRow;

  /** The method's own SQL, before any plugin has changed it. */
  private final CountedSql own;

  private @Nullable BoundStatement sent;

  /** How many rows were locked before the statement ran, or -1. */
  private int locked = -1;

  /** Whether an exact number is expected, and no unique key picks the row. */
  private boolean several;

  /** The locked rows, if there may be {@link #several}. */
  private List<ByteBuffer> before = List.of();

  RowCheck(
      int expected,
      String ownSql,
      boolean changesEveryRow,
      Atomic attempt,
      SessionConnection connection,
      MappedStatement statement)
      throws SQLException {
    this.expected = expected;
    this.own = CountedWrite.of(ownSql, connection).sql;
    this.changesEveryRow = changesEveryRow;
    this.attempt = attempt;
    this.connection = connection;
    this.statement = statement;
  }

  boolean returnsRows() {
    return own.returnsRows();
  }

  /**
   * Takes each statement that is about to run, of which the last is the method's own.
   *
   * @param batched whether it will wait for a flush, whose failure ends the transaction
   * @return whether its rows have to be {@linkplain #lock locked} first
   */
  boolean prepare(BoundStatement next, boolean batched) throws SQLException {
    WrittenTables tables = WrittenTables.of(next.sql(), connection);
    // A plugin may turn a DELETE into an UPDATE, and may send reads and audit rows of its own.
    boolean changes = tables.verb().equals("UPDATE") || tables.verb().equals("DELETE");
    if (!Statements.isWrite(tables.verb()) || changes == own.inserts()) {
      return false;
    }
    CountedWrite write = CountedWrite.of(next.sql(), connection);
    write.verify(connection, statement);
    sent = next;
    locked = -1;
    boolean exact = expected != RowRule.AT_LEAST_ONE;
    if (exact) {
      write.requireOneTable();
    }
    if (!write.missesCleanly(expected, next, connection, statement)) {
      tables.requireRollback(connection, statement);
      if (!batched) {
        attempt.requireTransaction();
        attempt.setSavepoint();
      }
    }
    if (changesEveryRow || batched) {
      return false;
    }
    // Otherwise only a count of 0 is in doubt, and that can be settled afterwards.
    several = exact && !write.picksOneRow(next, connection, statement);
    if (!write.hidesUnchangedRows(connection)
        || (!several
            && write.canRepeat(next, statement)
            && !write.hasTable(Trait.HAS_TRIGGERS, connection, statement))) {
      return false;
    }
    if (several && write.sql.joins()) {
      throw new InvalidGuardException(
          "The driver may count only the rows that change, and no SELECT can count those that a join matches."
              + " Put the other tables in a subquery, or turn useAffectedRows off.");
    }
    return true;
  }

  void lock() throws SQLException {
    if (sent != null && several) {
      attempt.requireTransaction();
      before = CountedWrite.of(sent.sql(), connection).lockAndRead(sent, connection, statement);
      locked = before.size();
    } else if (sent != null) {
      locked = lock(sent);
    }
  }

  /**
   * Takes the driver's count as soon as the statement has run, and returns how many rows matched.
   */
  int matched(int count, boolean batched) throws SQLException {
    int matched = count;
    if (count >= 0 && locked >= 0 && sent != null) {
      matched = matchedAfterLock(count, sent);
    } else if (count == 0 && !changesEveryRow && !batched) {
      matched = recount();
    }
    if (matched > 0 && !RowRule.accepts(expected, matched) && !batched && !attempt.canUndo()) {
      own.tables().forEach(connection.database()::forget);
      attempt.markWritten();
      throw new InvalidGuardException(
          "It wrote "
              + matched
              + " rows where "
              + expected
              + " were expected, with no way to take them back, so the outcome is unknown: under autocommit they are committed."
              + " A unique index has been dropped, or another plugin hid the statement. Restore the index, or have that plugin leave this method alone.");
    }
    return matched;
  }

  /**
   * The lock alone does not show what the statement matched: a rival may have added a row, and a
   * condition on the time may have ended. So a locked row counts beside the changed ones only if it
   * still matches and is as it was.
   */
  private int matchedAfterLock(int changed, BoundStatement values) throws SQLException {
    if (!several) {
      return changed > 0 || locked == 0
          ? Math.max(changed, locked)
          : Math.min(locked, lock(values));
    }
    if (locked != expected) {
      return changed > expected ? Math.max(changed, locked) : locked;
    }
    Map<ByteBuffer, Integer> left = new HashMap<>();
    before.forEach(row -> left.merge(row, 1, Integer::sum));
    int unchanged = 0;
    for (ByteBuffer row :
        CountedWrite.of(values.sql(), connection).lockAndRead(values, connection, statement)) {
      unchanged += left.merge(row, -1, Integer::sum) >= 0 ? 1 : 0;
    }
    return changed + unchanged;
  }

  /** Settles a count of 0, which may have left out rows that did not change. */
  private int recount() throws SQLException {
    BoundStatement again = sent;
    if (again == null) {
      if (own.updates() && !connection.dialect().countsUnchangedRows(connection.jdbc())) {
        throw new InvalidGuardException(
            "Another plugin hid the statement, which changed no row, so it cannot be told whether one matched."
                + " Have that plugin leave this method alone, or turn useAffectedRows off.");
      }
      return 0;
    }
    CountedWrite write = CountedWrite.of(again.sql(), connection);
    int found = write.hidesUnchangedRows(connection) ? lock(again) : 0;
    if (found == 0) {
      return 0;
    }
    locked = found;
    return matchedAfterLock(write.repeat(again, attempt, connection, statement), again);
  }

  private int lock(BoundStatement values) throws SQLException {
    CountedWrite write = CountedWrite.of(values.sql(), connection);
    attempt.requireTransaction();
    int found = write.lock(values, connection, statement);
    if (found > 0) {
      // An engine that cannot roll back holds no lock either.
      WrittenTables.of(values.sql(), connection).requireRollback(connection, statement);
    }
    return write.sql.joins() ? Math.min(found, 1) : found;
  }
}
