package io.github.mybatisidempotent.internal.unique;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.Dialect;
import io.github.mybatisidempotent.internal.dialect.InsertDialect;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import io.github.mybatisidempotent.internal.jdbc.JdbcCall;
import io.github.mybatisidempotent.internal.sql.InsertSql;
import io.github.mybatisidempotent.internal.sql.Names;
import io.github.mybatisidempotent.internal.sql.Syntax;
import io.github.mybatisidempotent.internal.table.StartingVersion;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.Boundary;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.transaction.SessionTransaction;
import io.github.mybatisidempotent.internal.write.Plan;
import io.github.mybatisidempotent.internal.write.Request;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.executor.statement.StatementHandler;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.session.RowBounds;
import org.jspecify.annotations.Nullable;

/**
 * One call whose INSERT has passed the other plugins, and its way to the database. The outcome of
 * each statement decides what is sent next, so all run at once, in a BATCH session too. Refusals
 * are thrown without the method's name.
 */
final class InsertCall {
  final Request request;
  final Plan plan;
  final SessionTransaction transaction;
  final SessionConnection connection;
  final MappedStatement statement;
  final @Nullable Object parameter;
  final Dialect dialect;
  final InsertDialect inserts;
  final InsertKeys keys;
  final FinalSql own;

  private final String rendered;
  private final StatementHandler handler;

  /** Whether the SQL overwrites, on a database that may not count a row that it left as it was. */
  boolean zeroMayBeAWrite;

  /** Whether a row that it counts as written may have been there before. */
  boolean overwrites;

  /** Whether it is one of a list, which has a savepoint of its own and settles it later. */
  boolean isElement;

  private final BoundSql withVersions;
  private boolean executed;

  /** A row that a query found. */
  record Found(@Nullable Object value) {}

  /** {@code rendered} is the SQL before the handler's plugins changed it. */
  InsertCall(
      Request request,
      String rendered,
      BoundSql withVersions,
      FinalSql own,
      StatementHandler handler,
      InsertKeys keys)
      throws SQLException {
    this.request = request;
    this.rendered = rendered;
    this.withVersions = withVersions;
    this.own = own;
    this.handler = handler;
    this.keys = keys;
    plan = request.plan();
    transaction = request.session().transaction;
    connection = transaction.connection;
    statement = request.statement();
    parameter = request.parameter();
    dialect = connection.dialect();
    inserts = requireNonNull(dialect.inserts());
  }

  <T> T atomically(Boundary boundary, Atomic.Work<T> work) throws SQLException {
    return Atomic.run(
        transaction,
        isElement ? statement.getId() + " element" : statement.getId(),
        boundary,
        work);
  }

  /** As {@link #atomically} with a savepoint, for a step within work that may have one too. */
  <T> T undoably(Atomic.Work<T> step) throws SQLException {
    return Atomic.run(transaction, statement.getId() + " step", Boundary.SAVEPOINT, step);
  }

  boolean isQuery() {
    return request.returned() != null;
  }

  /** Reads the INSERT, and checks that it fits its values and the method. */
  InsertSql insert() {
    InsertSql sql = parse(own.text);
    own.requireCount(sql.placeholders());
    if (isQuery() && !sql.returnsRows()) {
      throw new InvalidGuardException(
          "It is a select whose SQL has no RETURNING, so its outcome cannot be seen. Make it an insert.");
    }
    return sql;
  }

  /** The table as the mapper names it, which a plugin may have replaced. */
  String tableAsWritten() {
    return parse(rendered).table();
  }

  /** The version columns that an overwrite has to raise, under either name of the table. */
  List<String> versionColumns() throws SQLException {
    return request
        .session()
        .tables()
        .versionColumns(statement, List.of(tableAsWritten(), parse(own.text).table()), connection);
  }

  /**
   * Finds the table and works out what the call needs from it. A refusal may rest on a definition
   * that has since changed, so it is given only after a fresh look.
   */
  <T> T withTable(String table, Function<TableShape, T> use) throws SQLException {
    TableShape shape = connection.shape(statement, table);
    try {
      return use.apply(usable(shape, table));
    } catch (InvalidGuardException e) {
      connection.database().forget(table);
      return use.apply(usable(connection.shape(statement, table), table));
    }
  }

  /** Sends SQL that has all the INSERT's placeholders, and returns its count. */
  int sendWhole(String sql, @Nullable Object keyHolder) throws SQLException {
    return send(sql, own::bind, keyHolder);
  }

  /**
   * Sends a write in the method's name, and returns its count.
   *
   * @param keyHolder the object that takes the generated keys, or null to drop them
   */
  int send(DerivedSql sql, @Nullable Object keyHolder) throws SQLException {
    return send(sql.sql(), sql::bind, keyHolder);
  }

  /** Setting a key or mapping a row can fail after the write. */
  boolean failedAfterWriting() {
    return executed;
  }

  /** Call when what was sent has been rolled back. */
  void forgetWrites() {
    executed = false;
    keys.restoreElements();
    request.forgetReturned();
  }

  void forgetWritesAndKeys() {
    forgetWrites();
    keys.restore();
  }

  /** Gives the objects the versions of their rows, if those are sure to be new. */
  void giveVersions(int written) {
    if (StartingVersion.areIn(withVersions) && !overwrites && written == insert().rows().size()) {
      StartingVersion.giveToObjects(withVersions);
    }
  }

  /** Returns the first value of the first row, or null if there is no row. */
  @Nullable Found select(DerivedSql query) throws SQLException {
    return query(
            query, rows -> Optional.ofNullable(rows.next() ? new Found(rows.getObject(1)) : null))
        .orElse(null);
  }

  /** The reader starts before the first row. */
  <T> T query(DerivedSql query, Jdbc.RowReader<T> reader) throws SQLException {
    try (PreparedStatement select = connection.preparer(statement).prepare(query.sql())) {
      query.bind(select);
      try (ResultSet rows = select.executeQuery()) {
        return reader.read(rows);
      }
    }
  }

  String quote(String name) {
    return Names.quote(name, dialect.syntax());
  }

  InvalidGuardException dropped(String table) {
    return new InvalidGuardException(
        "A trigger or rule of "
            + table
            + " dropped a row or sent it elsewhere, where no duplicate can be told from a new row. Nothing was written."
            + " Insert into the table that keeps the row, or use declarative partitions.");
  }

  int send(String sql, Recorder.Binder values, @Nullable Object keyHolder) throws SQLException {
    try (PreparedStatement write = connection.prepareWithKeys(statement, sql)) {
      for (JdbcCall setting : own.settings) {
        setting.on(write);
      }
      values.bind(write);
      write.execute();
      executed = true;
      Executor executor = request.session().executor;
      List<Object> returned = request.returned();
      if (returned != null) {
        List<Object> rows =
            statement
                .getConfiguration()
                .newResultSetHandler(
                    executor,
                    statement,
                    RowBounds.DEFAULT,
                    handler.getParameterHandler(),
                    Executor.NO_RESULT_HANDLER,
                    own.bound)
                .handleResultSets(write);
        returned.addAll(rows);
        return rows.size();
      }
      int count = Jdbc.count(write);
      // After a row that was passed over, a selectKey would read some earlier row's key.
      if (keyHolder != null && (count != 0 || zeroMayBeAWrite)) {
        statement.getKeyGenerator().processAfter(executor, statement, write, keyHolder);
      }
      return count;
    }
  }

  private InsertSql parse(String text) {
    Syntax syntax = dialect.syntax();
    return connection.shared.sqlCache.get(
        InsertSql.class, syntax, text, () -> InsertSql.read(text, syntax));
  }

  private static TableShape usable(@Nullable TableShape shape, String table) {
    if (shape == null) {
      throw new InvalidGuardException(
          "The table " + table + " does not exist. Name the table as the database knows it.");
    }
    if (!shape.transactional()) {
      throw new InvalidGuardException(
          table + " is a view, or its engine cannot roll back. Insert into a transactional table.");
    }
    return shape;
  }
}
