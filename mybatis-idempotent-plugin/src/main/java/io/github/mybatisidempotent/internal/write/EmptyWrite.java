package io.github.mybatisidempotent.internal.write;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.TableShape.Trait;
import io.github.mybatisidempotent.internal.jdbc.BoundStatement;
import io.github.mybatisidempotent.internal.sql.MissableSql;
import io.github.mybatisidempotent.internal.sql.Syntax;
import io.github.mybatisidempotent.internal.sql.UnsafeSqlException;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.executor.keygen.NoKeyGenerator;
import org.apache.ibatis.mapping.MappedStatement;

/** Finds out whether a write that keeps its key has matched no row, so that a resend is told. */
final class EmptyWrite {
  private final String method;
  private final Atomic attempt;
  private final SessionConnection connection;
  private final MappedStatement statement;

  /** The sum of the counts after the first, for several statements in one text, or -1. */
  private int laterRows = -1;

  /** How many rows the write has found, or -1 if its count does not show that. */
  int rowsFound = -1;

  EmptyWrite(
      String method, MappedStatement statement, Atomic attempt, SessionConnection connection) {
    this.method = method;
    this.statement = statement;
    this.attempt = attempt;
    this.connection = connection;
  }

  static MissableSql read(String sql, SessionConnection connection) throws SQLException {
    Syntax syntax = connection.dialect().syntax();
    return connection.shared.sqlCache.get(
        MissableSql.class, syntax, sql, () -> MissableSql.read(sql, syntax));
  }

  /** MyBatis takes only the first count. Reading on would spoil the generated keys. */
  void readLaterCounts(Statement executed, String sql) {
    try {
      int statements = read(sql, connection).statements();
      if (statements == 1
          || !(statement.getKeyGenerator() instanceof NoKeyGenerator)
          || !connection.dialect().countsUnchangedRows(connection.jdbc())) {
        return;
      }
      int sum = 0;
      for (int i = 1; i < statements; i++) {
        int count = executed.getMoreResults() ? -1 : executed.getUpdateCount();
        if (count < 0) {
          return;
        }
        sum += count;
      }
      laterRows = sum;
    } catch (SQLException e) {
      throw new PersistenceException("Could not count the rows that " + method + " wrote", e);
    }
  }

  /**
   * Takes the driver's count at once, in the write's transaction, and returns the count to go by.
   *
   * @param exact whether {@code sent} is what reached the driver
   */
  int counted(int count, BoundStatement sent, boolean exact, boolean batched) throws SQLException {
    MissableSql sql = read(sent.sql(), connection);
    if (sql.statements() > 1) {
      rowsFound = count < 0 || laterRows < 0 ? -1 : count + laterRows;
    } else if (count == 0) {
      return countedZero(sent, exact);
    } else if (sql.mayMiss()) {
      if (batched && count == Statement.SUCCESS_NO_INFO) {
        throw new InvalidGuardException(
            "The driver gave no count for a batched write that may match no row, so its resend could not be told the outcome."
                + " Use a session that does not batch.");
      }
      rowsFound = count;
    }
    return count;
  }

  private int countedZero(BoundStatement sent, boolean exact) throws SQLException {
    CountedWrite write;
    try {
      write = CountedWrite.of(sent.sql(), connection);
    } catch (UnsafeSqlException countsSomethingElse) {
      rowsFound = connection.dialect().countsEveryRowFound(connection.jdbc()) ? 0 : -1;
      return 0;
    }
    int found;
    try {
      write.verify(connection, statement);
      if (write.sql.holdsWrite()
          || (write.sql.inserts()
              && write.hasTable(Trait.MAY_DROP_INSERTS, connection, statement))) {
        return 0;
      }
      found = write.hidesUnchangedRows(connection) ? write.lock(sent, connection, statement) : 0;
    } catch (UnsafeSqlException | InvalidGuardException cannotTell) {
      return 0;
    }
    rowsFound = found;
    // From this level on, the write has locked all that it looked at, so no rival came between.
    if (found == 0
        || connection.jdbc().getTransactionIsolation() >= Connection.TRANSACTION_REPEATABLE_READ) {
      return 0;
    }
    if (!exact || !write.canRepeat(sent, statement)) {
      throw new InvalidGuardException(
          "It changed no row, and one matches now, which a rival may have brought about since."
              + " With a stream, a key generator or a plugin that hides it, the statement cannot run again to find out."
              + " Add @ExpectRows, or turn useAffectedRows off.");
    }
    return write.repeat(sent, attempt, connection, statement);
  }
}
