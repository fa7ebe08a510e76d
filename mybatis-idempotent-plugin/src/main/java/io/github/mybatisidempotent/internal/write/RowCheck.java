package io.github.mybatisidempotent.internal.write;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.jdbc.BoundStatement;
import io.github.mybatisidempotent.internal.sql.CountedSql;
import io.github.mybatisidempotent.internal.sql.Statements;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.Savepoints;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.stream.IntStream;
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
    boolean several = exact && !write.picksOneRow(next, connection, statement);
    if ((!several && write.canRepeat(next)) || !write.hidesUnchangedRows(connection)) {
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
    if (sent != null) {
      locked = lock(sent);
    }
  }

  /**
   * Takes the driver's count as soon as the statement has run, and returns how many rows matched.
   */
  int matched(int count, boolean batched) throws SQLException {
    int matched = count;
    if (count >= 0 && locked >= 0) {
      matched = Math.max(count, locked);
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
   * A row that matches now may have matched unchanged, or a rival may have made it match since.
   * Only running the statement again, with the row locked, is right in both cases.
   */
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
    Savepoints savepoints = attempt.savepoints();
    savepoints.endRun();
    savepoints.beginRun();
    int changed;
    try (PreparedStatement repeat = connection.preparer(statement).prepare(again.sql())) {
      again.bind(repeat, IntStream.range(0, write.sql.placeholders()).toArray());
      changed = repeat.executeUpdate();
    }
    if (changed == 0) {
      savepoints.undoRun(); // Triggers fire for an unchanged row too, and have done so once.
    }
    savepoints.endRun();
    return Math.max(changed, found);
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
