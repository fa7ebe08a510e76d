package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.internal.bulk.Fold.Folded;
import io.github.mybatisidempotent.internal.dialect.Aftermath;
import io.github.mybatisidempotent.internal.dialect.Failure;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.sql.Syntax;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Sends runs of rows with equal SQL, in the fastest way that gives what they would give one by one:
 * folded, or else as a JDBC batch, or else one by one. A way that turns out not to tell each row's
 * outcome is undone, and the next is tried.
 */
public final class RowSender {
  /** Below this, a savepoint costs more round trips than it saves. */
  private static final int WORTH_A_SAVEPOINT = 4;

  private static final Set<String> CANCELLED = Set.of("57014", "70100");

  private interface Question<T> {
    @Nullable T ask() throws SQLException;
  }

  private final Database database;
  private final Savepoints savepoints;
  private final Run run = new Run();
  private final List<Row> rows = run.rows;
  private boolean catalogFails;
  private boolean foldsFail;
  private boolean batchesFail;

  public RowSender(Database database, Savepoints savepoints) {
    this.database = database;
    this.savepoints = savepoints;
  }

  /** Whether the row can join those that wait. */
  public boolean fits(Row row) {
    return run.fits(row);
  }

  public void add(Row row) {
    run.add(row);
  }

  /**
   * Sends the rows that wait.
   *
   * @param guarded whether each row needs a count of its own; if not, only their sum is right
   */
  public int[] send(boolean guarded) throws SQLException {
    try {
      RowSql sql = database.read(rows.get(0).sql);
      int[] counts =
          canUndo(sql) && sql.countable && rows.size() > 1 ? together(sql, guarded) : null;
      return counts != null ? counts : oneByOne(sql.countable);
    } finally {
      savepoints.endRun();
      close();
    }
  }

  /** Drops the rows that wait. */
  public void close() throws SQLException {
    run.clear();
  }

  /** MySQL lets a rollback pass over a table whose engine has none. A view may stand for one. */
  private boolean canUndo(RowSql sql) throws SQLException {
    String table = sql.table;
    TableShape shape =
        table == null || !database.dialect().syntax().isMySqlFamily()
            ? null
            : askCatalog(() -> database.shape(rows.get(0).statement(), table));
    if (shape != null && !shape.transactional() && !shape.uniqueIndexes().isEmpty()) {
      throw database.refusal(
          "The table "
              + table
              + " has an engine that cannot roll back, so it cannot be written all or nothing. Use InnoDB.");
    }
    return shape == null || shape.transactional();
  }

  /** Returns null if the catalog is closed to this user, or hidden by a proxy. */
  private <T> @Nullable T askCatalog(Question<T> question) throws SQLException {
    try {
      return catalogFails ? null : question.ask();
    } catch (SQLException e) {
      if (isFinal(e) || database.dialect().syntax() == Syntax.POSTGRESQL) {
        throw e;
      }
      catalogFails = true;
      return null;
    }
  }

  private int @Nullable [] together(RowSql sql, boolean guarded) throws SQLException {
    boolean worthASavepoint = rows.size() >= WORTH_A_SAVEPOINT || !savepoints.isTouched();
    Fold fold = foldsFail ? null : askCatalog(() -> sql.fold(database, rows.get(0).statement()));
    Folded folded = fold == null ? null : fold.of(rows);
    if (folded != null) {
      // Elsewhere a statement that fails undoes itself, and nothing more.
      boolean mayNeedUndo = !folded.inserts() || database.dialect().syntax() == Syntax.POSTGRESQL;
      int[] counts = !mayNeedUndo || worthASavepoint ? fold(folded, guarded, mayNeedUndo) : null;
      if (counts != null) {
        return counts;
      }
    }
    // A batch's keys do not say which rows they are of, if a row is ignored or has its own.
    return worthASavepoint && !batchesFail && !rows.get(0).wantsKeys() ? batch() : null;
  }

  private int @Nullable [] fold(Folded folded, boolean guarded, boolean mayNeedUndo)
      throws SQLException {
    if (mayNeedUndo) {
      savepoints.beginRun();
    }
    int total = 0;
    for (Fold.Part part : folded.parts()) {
      int count = execute(part, folded.inserts());
      if (count < 0) {
        foldsFail = true;
        total = -1;
        break;
      }
      total += count;
    }
    int[] counts = new int[rows.size()];
    if (total == rows.size()) {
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
    Row first = rows.get(0);
    boolean written = false;
    try (PreparedStatement statement = first.prepare(part.sql())) {
      int index = 1;
      for (JdbcCall value : part.values()) {
        value.on(statement, index++);
      }
      int count = statement.executeUpdate();
      written = true;
      if (inserts && first.wantsKeys()) {
        GeneratedKeys.assign(statement, rows, database);
      }
      return count;
    } catch (SQLException e) {
      if (written || isFinal(e)) {
        throw e;
      }
      return -1;
    }
  }

  /** Whether a second try would wait as long again, or would find the transaction gone. */
  private boolean isFinal(SQLException e) throws SQLException {
    Failure failure = database.dialect().classify(e);
    String state = String.valueOf(e.getSQLState());
    return failure.lostARace()
        || failure == Failure.LOCK_TIMEOUT
        || e instanceof SQLTimeoutException
        || CANCELLED.contains(state)
        || state.startsWith("08")
        || (database.dialect().syntax() != Syntax.POSTGRESQL
            && database.dialect().aftermath(e, database.connection()) != Aftermath.USABLE);
  }

  private int @Nullable [] batch() throws SQLException {
    savepoints.beginRun();
    try (PreparedStatement statement = rows.get(0).prepare(rows.get(0).sql)) {
      for (Row row : rows) {
        row.bind(statement);
        statement.addBatch();
      }
      int[] counts = statement.executeBatch();
      if (counts.length == rows.size() && Arrays.stream(counts).allMatch(count -> count >= 0)) {
        return counts;
      }
    } catch (SQLException e) {
      // MariaDB's batch protocol, for one, takes fewer kinds of statement than its server.
      if (isFinal(e)) {
        throw e;
      }
    }
    batchesFail = true;
    savepoints.undoRun();
    return null;
  }

  private int[] oneByOne(boolean countable) throws SQLException {
    int[] counts = new int[rows.size()];
    PreparedStatement statement = rows.get(0).goLive();
    for (int i = 0; i < counts.length; i++) {
      Row row = rows.get(i);
      if (i > 0) {
        row.bind(statement);
      }
      counts[i] = countable ? statement.executeUpdate() : executeAny(statement);
      if (row.wantsKeys()) {
        GeneratedKeys.assign(statement, row);
      }
    }
    return counts;
  }

  /** With RETURNING the driver gives rows in place of a count. */
  private static int executeAny(PreparedStatement statement) throws SQLException {
    if (!statement.execute()) {
      return statement.getUpdateCount();
    }
    int count = 0;
    try (ResultSet returned = statement.getResultSet()) {
      while (returned.next()) {
        count++;
      }
    }
    return count;
  }
}
