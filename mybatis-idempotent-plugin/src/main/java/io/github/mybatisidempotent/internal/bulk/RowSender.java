package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.internal.bulk.Fold.Folded;
import io.github.mybatisidempotent.internal.dialect.Dialect;
import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import io.github.mybatisidempotent.internal.jdbc.JdbcCall;
import io.github.mybatisidempotent.internal.transaction.Savepoints;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Sends runs of rows with equal SQL, in the fastest way that gives what they would give one by one:
 * folded, or else as a JDBC batch, or else one by one. A way that turns out not to tell each row's
 * outcome is undone, and the next is tried.
 */
final class RowSender implements AutoCloseable {
  /** Below this, a savepoint costs more round trips than it saves. */
  private static final int WORTH_A_SAVEPOINT = 4;

  private interface Question<T> {
    @Nullable T ask() throws SQLException;
  }

  /** Hears each row's count. It may send statements, unless the row went together with others. */
  interface Counts {
    /** Returns the count to go by. */
    int matched(int row, int count) throws SQLException;
  }

  /** The rows that wait. */
  final RowGroup group = new RowGroup();

  private final List<RecordedStatement> rows = group.rows;
  private final SessionConnection connection;
  private final Dialect dialect;

  private final Savepoints savepoints;

  /** Whether a row that matched and did not change has to be told from one that missed. */
  private final boolean needsMatches;

  private boolean catalogFails;
  private boolean foldsFail;
  private boolean batchesFail;

  RowSender(SessionConnection connection, Savepoints savepoints, boolean needsMatches)
      throws SQLException {
    this.needsMatches = needsMatches;
    this.connection = connection;
    this.dialect = connection.dialect();

    this.savepoints = savepoints;
  }

  /**
   * Sends the rows that wait.
   *
   * @param guarded whether each row needs a count of its own; if not, only their sum is right
   */
  int[] send(boolean guarded, Counts listener) throws SQLException {
    try {
      RowSql sql = RowSql.of(rows.get(0).sql, connection);
      int[] counts = sql.countable && rows.size() > 1 ? together(sql, guarded) : null;
      if (counts == null) {
        return oneByOne(sql.countable, listener);
      }
      for (int i = 0; i < counts.length; i++) {
        counts[i] = listener.matched(i, counts[i]);
      }
      return counts;
    } finally {
      savepoints.endRun();
      close();
    }
  }

  /** For rows that have a time limit: most drivers go on with a batch after one has timed out. */
  void avoidLongBatches() {
    batchesFail = !dialect.failureAborts();
  }

  /** Drops the rows that wait. */
  @Override
  public void close() throws SQLException {
    group.clear();
  }

  /** Returns null if the catalog is closed to this user, or hidden by a proxy. */
  private <T> @Nullable T askCatalog(Question<T> question) throws SQLException {
    try {
      return catalogFails ? null : question.ask();
    } catch (SQLException e) {
      if (isFinal(e) || dialect.failureAborts()) {
        throw e;
      }
      catalogFails = true;
      return null;
    }
  }

  private int @Nullable [] together(RowSql sql, boolean guarded) throws SQLException {
    boolean worthASavepoint = rows.size() >= WORTH_A_SAVEPOINT || !savepoints.isTouched();
    Fold fold = foldsFail ? null : askCatalog(() -> sql.fold(connection, rows.get(0).statement()));
    Folded folded = fold == null ? null : fold.of(rows);
    if (folded != null) {
      // Elsewhere a statement that fails undoes itself, and nothing more.
      boolean mayNeedUndo = !folded.inserts() || dialect.failureAborts();
      int[] counts = !mayNeedUndo || worthASavepoint ? fold(folded, guarded, mayNeedUndo) : null;
      if (counts != null) {
        return counts;
      }
    }
    // A batch's keys do not say which rows they are of, if a row is ignored or has its own.
    boolean asAlone =
        !rows.get(0).wantsKeys() && !(sql.convertsInBatches && group.hasTimesOrFloats());
    return worthASavepoint && !batchesFail && asAlone ? batch() : null;
  }

  private int @Nullable [] fold(Folded folded, boolean guarded, boolean mayNeedUndo)
      throws SQLException {
    if (mayNeedUndo) {
      savepoints.beginRun();
    }
    int total = 0;
    boolean severalRows = false;
    for (Fold.Part part : folded.parts()) {
      int count = execute(part, folded.inserts());
      if (count < 0) {
        foldsFail = true;
        total = -1;
        break;
      }
      total += count * part.weight();
      severalRows |= part.weight() > 1 && count > 1;
    }
    int[] counts = new int[rows.size()];
    if (total == rows.size() && !severalRows) {
      Arrays.fill(counts, 1);
    } else if (total >= 0 && folded.mayMiss() && !guarded) {
      counts[0] = total;
    } else {
      if (mayNeedUndo) {
        savepoints.undoRun();
      }
      return null;
    }
    return counts;
  }

  /** Returns -1 if it fails in a way that the rows by themselves might not. */
  private int execute(Fold.Part part, boolean inserts) throws SQLException {
    RecordedStatement first = rows.get(0);
    boolean written = false;
    try (PreparedStatement statement = first.prepare(part.sql())) {
      int index = 1;
      for (JdbcCall value : part.values()) {
        value.on(statement, index++);
      }
      int count = statement.executeUpdate();
      written = true;
      if (inserts && first.wantsKeys()) {
        GeneratedKeys.assign(statement, rows, connection);
      }
      return count;
    } catch (SQLException e) {
      if (written || isFinal(e)) {
        throw e;
      }
      return -1;
    }
  }

  private boolean isFinal(SQLException e) throws SQLException {
    return dialect.endsAllTries(e, connection.jdbc());
  }

  private int @Nullable [] batch() throws SQLException {
    savepoints.beginRun();
    try (PreparedStatement statement = rows.get(0).prepare(rows.get(0).sql)) {
      for (RecordedStatement row : rows) {
        row.bind(statement);
        statement.addBatch();
      }
      int[] counts = statement.executeBatch();
      if (counts.length == rows.size()
          && Arrays.stream(counts).allMatch(count -> count >= 0)
          && !hasDoubtfulZero(counts)) {
        return counts;
      }
    } catch (SQLException e) {
      // MariaDB's batch protocol, for one, takes fewer kinds of statement than its server.
      if (isFinal(e)) {
        throw e;
      }
    } catch (RuntimeException rewritingFailed) {
      // Connector/J joins the statements of a batch, and a comment at the end swallows the next.
    }
    batchesFail = true;
    savepoints.undoRun();
    return null;
  }

  /** Such a row has to be looked at before the next is sent, which may change what it matches. */
  private boolean hasDoubtfulZero(int[] counts) throws SQLException {
    return needsMatches
        && Arrays.stream(counts).anyMatch(count -> count == 0)
        && !dialect.countsUnchangedRows(connection.jdbc());
  }

  private int[] oneByOne(boolean countable, Counts listener) throws SQLException {
    int[] counts = new int[rows.size()];
    PreparedStatement statement = rows.get(0).goLive();
    for (int i = 0; i < counts.length; i++) {
      RecordedStatement row = rows.get(i);
      if (i > 0) {
        row.bind(statement);
      }
      if (countable) {
        counts[i] = statement.executeUpdate();
      } else {
        statement.execute();
        counts[i] = Jdbc.count(statement);
      }
      if (row.wantsKeys()) {
        GeneratedKeys.assign(statement, row);
      }
      counts[i] = listener.matched(i, counts[i]);
    }
    return counts;
  }
}
