package io.github.mybatisidempotent.internal.unique;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.Dialect;
import io.github.mybatisidempotent.internal.dialect.InsertDialect;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import io.github.mybatisidempotent.internal.mybatis.BoundValues;
import io.github.mybatisidempotent.internal.mybatis.DerivedStatement;
import io.github.mybatisidempotent.internal.mybatis.SqlBuilder;
import io.github.mybatisidempotent.internal.shard.ShardCheck;
import io.github.mybatisidempotent.internal.sql.Fragment;
import io.github.mybatisidempotent.internal.sql.InsertSql;
import io.github.mybatisidempotent.internal.sql.Names;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.Boundary;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.transaction.SessionTransaction;
import io.github.mybatisidempotent.internal.write.Plan;
import io.github.mybatisidempotent.internal.write.Request;
import io.github.mybatisidempotent.internal.write.Sending;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.ResultMapping;
import org.apache.ibatis.scripting.defaults.DefaultParameterHandler;
import org.apache.ibatis.type.ObjectTypeHandler;
import org.jspecify.annotations.Nullable;

/**
 * What the inserts share whose outcome decides what is sent next. Their statements therefore run at
 * once, in a BATCH session too. Refusals are thrown without the method's name.
 */
abstract class InsertWriter {
  private static final String LABEL = "found_value";

  final Request request;
  final Plan plan;
  final SessionTransaction transaction;
  final SessionConnection connection;
  final MappedStatement statement;
  final @Nullable Object parameter;
  final Dialect dialect;
  final InsertDialect inserts;
  final InsertKeys keys;

  private final Executor executor;

  /** Whether the SQL overwrites, on a database that may not count a row that it left as it was. */
  boolean zeroMayBeAWrite;

  private boolean executed;

  /** A row that a query found. Its value is null if MyBatis's settings hide the column's label. */
  record Found(@Nullable Object value) {}

  /** Makes the SQL to send from the user's. It may be asked more than once. */
  interface Rewriter {
    BoundSql rewrite(Supplier<BoundSql> own) throws SQLException;
  }

  InsertWriter(Request request) throws SQLException {
    this.request = request;
    plan = request.plan();
    transaction = request.session().transaction;
    connection = transaction.connection;
    statement = request.statement();
    parameter = request.parameter();

    dialect = connection.dialect();
    InsertDialect known = dialect.inserts();
    if (known == null) {
      throw connection.unsupported(plan.name + ": Its annotation");
    }
    ShardCheck.requireUnsharded(connection, plan.name);
    inserts = known;
    keys = new InsertKeys(statement, parameter);
    executor = request.session().pastBatch(statement, isQuery());
  }

  /** Returns how many rows were written. */
  abstract int insert() throws SQLException;

  <T> T atomically(Boundary boundary, Atomic.Work<T> work) throws SQLException {
    return Atomic.run(transaction, statement.getId(), boundary, work);
  }

  boolean isQuery() {
    return request.returned() != null;
  }

  /** Checks that SQL that was read from a rendering fits it, and the method. */
  void check(InsertSql sql, BoundSql bound) {
    BoundValues.requireCount(bound, sql.placeholders(), "Its SQL");
    if (isQuery() && !sql.returnsRows()) {
      throw new InvalidGuardException(
          "It is a select whose SQL has no RETURNING, so its outcome cannot be seen. Make it an insert.");
    }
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

  /** Sends the method's statement as MyBatis renders it, and returns its count. */
  int send(Rewriter rewriter) throws SQLException {
    return send(new Attempt(rewriter, true, parameter));
  }

  /**
   * Sends further SQL in the method's name.
   *
   * @param keyHolder the object that takes the generated keys, or null to drop them
   */
  int send(SqlBuilder sql, @Nullable Object keyHolder) throws SQLException {
    return send(new Attempt(own -> sql.build(), false, keyHolder));
  }

  /** Setting a key or mapping a row can fail after the write. */
  boolean failedAfterWriting() {
    return executed || isQuery();
  }

  /** Call when what was sent has been rolled back. */
  void forgetWrites() {
    keys.restoreElements();
    request.forgetReturned();
  }

  /** Starts a query for {@link #select}. */
  SqlBuilder query(String expression, String table) {
    return sql("SELECT " + expression + " AS " + LABEL + " FROM " + table);
  }

  /**
   * Returns the first row, or null if there is none. Other plugins treat it as they do the insert.
   */
  @Nullable Found select(SqlBuilder query) throws SQLException {
    ResultMapping value =
        new ResultMapping.Builder(
                statement.getConfiguration(), LABEL, LABEL, new ObjectTypeHandler())
            .build();
    List<Object> rows =
        connection.shared.plugins.select(
            connection.transaction, statement, query, HashMap.class, value);
    return rows.isEmpty()
        ? null
        : new Found(rows.get(0) instanceof Map<?, ?> row ? row.get(LABEL) : null);
  }

  /** Has the database work out some values, with no table and no other plugin. */
  <T> T evaluate(SqlBuilder query, Jdbc.RowReader<T> reader) throws SQLException {
    BoundSql bound = query.build();
    try (PreparedStatement select = connection.preparer(statement).prepare(bound.getSql())) {
      new DefaultParameterHandler(statement, parameter, bound).setParameters(select);
      try (ResultSet row = select.executeQuery()) {
        row.next();
        return reader.read(row);
      }
    }
  }

  SqlBuilder sql(String start) {
    return new SqlBuilder(statement.getConfiguration(), parameter).text(start);
  }

  String quote(String name) {
    return Names.quote(name, dialect.syntax());
  }

  @Nullable Object value(BoundSql bound, int placeholder) {
    return BoundValues.read(statement.getConfiguration(), bound, placeholder);
  }

  /** The values that some fragments bind. */
  List<Object> values(BoundSql bound, List<Fragment> fragments) {
    List<@Nullable Object> values = new ArrayList<>();
    for (Fragment fragment : fragments) {
      for (int i = 0; i < fragment.placeholders(); i++) {
        values.add(value(bound, fragment.first() + i));
      }
    }
    return Collections.unmodifiableList(values);
  }

  private int send(Attempt sending) throws SQLException {
    DerivedStatement derived = plan.borrow(statement);
    try {
      int reported =
          derived.send(
              sending, parameter, (sql, arguments) -> request.send(executor, sql, arguments));
      if (!sending.rendered) {
        InvalidGuardException unseen =
            new InvalidGuardException(
                "Another plugin ran the statement with SQL of its own, so it was not protected. Register IdempotentInterceptor before that plugin.");
        Atomic.brokenBy(unseen, transaction);
        throw unseen;
      }
      return reported < 0 ? sending.rows : reported;
    } finally {
      plan.giveBack(derived);
    }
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

  /** One statement on its way through MyBatis. */
  private final class Attempt implements DerivedStatement.Renderer {
    private final Rewriter rewriter;
    private final boolean first;
    private final @Nullable Object keyHolder;
    private boolean rendered;
    private int rows = -1;

    Attempt(Rewriter rewriter, boolean first, @Nullable Object keyHolder) {
      this.rewriter = rewriter;
      this.first = first;
      this.keyHolder = keyHolder;
    }

    @Override
    public BoundSql render(@Nullable Object arguments) throws SQLException {
      rendered = true;
      return rewriter.rewrite(() -> request.render(arguments));
    }

    @Override
    public void executed(Statement jdbc) {
      executed = true;
      rows = Sending.count(jdbc, plan);
    }

    @Override
    public boolean selectsKeyFirst() {
      return first;
    }

    /** After a row that was passed over, a selectKey would read some earlier row's key. */
    @Override
    public @Nullable Object keyHolder(@Nullable Object arguments) {
      if (rows == 0 && !zeroMayBeAWrite) {
        return null;
      }
      return first ? arguments : keyHolder;
    }
  }
}
