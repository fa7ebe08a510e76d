package io.github.mybatisidempotent.internal;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dedup.Jdbc;
import io.github.mybatisidempotent.internal.dialect.Dialect;
import io.github.mybatisidempotent.internal.dialect.Failure;
import io.github.mybatisidempotent.internal.dialect.Inserts;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.sql.Fragment;
import io.github.mybatisidempotent.internal.sql.InsertSql;
import io.github.mybatisidempotent.internal.sql.Names;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.ResultMap;
import org.apache.ibatis.mapping.ResultMapping;
import org.apache.ibatis.mapping.SqlCommandType;
import org.apache.ibatis.scripting.defaults.DefaultParameterHandler;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.RowBounds;
import org.apache.ibatis.type.ObjectTypeHandler;
import org.jspecify.annotations.Nullable;

/**
 * One call of an insert whose outcome decides what is sent next. Its statements therefore run at
 * once, in a BATCH session too. Refusals are thrown without the method's name.
 */
final class InsertCall {
  private static final String LABEL = "found_value";

  final Plan plan;
  final MappedStatement statement;
  final @Nullable Object parameter;
  final SessionTransaction transaction;
  final Link link;
  final Dialect dialect;
  final Inserts inserts;
  final InsertKeys keys;

  private final @Nullable BoundSql given;
  private final Executor executor;

  /** Whether the SQL overwrites, on a database that may not count a row that it left as it was. */
  private boolean zeroMayBeAWrite;

  private boolean executed;

  /** Null unless the method is mapped as a select. */
  private final @Nullable List<Object> returned;

  /** A row that a query found. Its value is null if MyBatis's settings hide the column's label. */
  record Found(@Nullable Object value) {}

  /** Makes the SQL to send from the user's. It may be asked more than once. */
  interface Rewriter {
    BoundSql rewrite(BoundSql own) throws SQLException;
  }

  InsertCall(
      GuardedSession session,
      Plan plan,
      MappedStatement statement,
      @Nullable Object parameter,
      @Nullable BoundSql given,
      Executor next,
      @Nullable List<Object> returned)
      throws SQLException {
    this.plan = plan;
    this.statement = statement;
    this.parameter = parameter;
    this.given = given;
    this.returned = returned;
    session.begin();
    transaction = session.transaction;
    link = transaction.link;
    dialect = link.dialect();
    Inserts known = dialect.inserts();
    if (known == null) {
      throw plan.refusal(
          "Its annotation does not support "
              + link.connection().getMetaData().getDatabaseProductName()
              + ". It works on MySQL, MariaDB, PostgreSQL and H2.");
    }
    if (link.router() != null) {
      throw plan.refusal(
          "Its annotation does not work through ShardingSphere, where an index or a lock covers only one shard."
              + " Use @DedupInsert with shardBy.");
    }
    inserts = known;
    keys = new InsertKeys(statement, parameter);
    executor = session.pastBatch(next, statement, isQuery());
  }

  boolean isQuery() {
    return returned != null;
  }

  /** The user's SQL as it would be now, before any {@code selectKey}. */
  BoundSql render() {
    return given != null ? given : statement.getBoundSql(parameter);
  }

  /** Checks that SQL that was read from a rendering fits it, and the method. */
  void check(InsertSql sql, BoundSql bound) {
    if (sql.placeholders() != bound.getParameterMappings().size()) {
      throw new InvalidGuardException(
          "Its SQL's placeholders and MyBatis's values differ in number. Take any #{...} out of comments and quotes, and write no bare question mark.");
    }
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
    TableShapes shapes = link.guards.tableShapes;
    TableShape shape = shapes.get(link, statement, table);
    try {
      return use.apply(usable(shape, table));
    } catch (InvalidGuardException e) {
      shapes.forget(table);
      return use.apply(usable(shapes.get(link, statement, table), table));
    }
  }

  /** Sends the method's statement as MyBatis renders it, and returns its count. */
  int send(Rewriter rewriter) throws SQLException {
    return send(new Sending(rewriter, null, parameter));
  }

  /**
   * Sends further SQL in the method's name.
   *
   * @param keyHolder the object that takes the generated keys, or null to drop them
   */
  int send(SqlBuilder sql, @Nullable Object keyHolder) throws SQLException {
    return send(new Sending(own -> own, sql, keyHolder));
  }

  /** Setting a key or mapping a row can fail after the write, and a time-out leaves it open. */
  boolean mayHaveWritten(Exception failure) {
    return failure instanceof SQLTimeoutException timeout
        ? dialect.classify(timeout) == Failure.OTHER
        : failure instanceof RuntimeException && (executed || isQuery());
  }

  void expectOverwrites() {
    zeroMayBeAWrite = !inserts.countsEveryWrite();
  }

  /** Call when what was sent has been rolled back. */
  void forgetWrites() {
    keys.restoreElements();
    if (returned != null) {
      returned.clear();
    }
  }

  /** Starts a query for {@link #select}. */
  SqlBuilder query(String expression, String table) {
    return sql("SELECT " + expression + " AS " + LABEL + " FROM " + table);
  }

  /**
   * Returns the first row, or null if there is none. Other plugins treat it as they do the insert.
   */
  @Nullable Found select(SqlBuilder query) throws SQLException {
    Configuration configuration = statement.getConfiguration();
    String id = statement.getId();
    ResultMapping value =
        new ResultMapping.Builder(configuration, LABEL, LABEL, new ObjectTypeHandler()).build();
    MappedStatement select =
        new MappedStatement.Builder(
                configuration, id, unused -> query.build(), SqlCommandType.SELECT)
            .resultMaps(
                List.of(
                    new ResultMap.Builder(configuration, id, HashMap.class, List.of(value), false)
                        .build()))
            .timeout(statement.getTimeout())
            .build();
    List<Object> rows =
        link.sideExecutor(ExecutorType.SIMPLE)
            .query(select, parameter, RowBounds.DEFAULT, Executor.NO_RESULT_HANDLER);
    return rows.isEmpty()
        ? null
        : new Found(rows.get(0) instanceof Map<?, ?> row ? row.get(LABEL) : null);
  }

  /** Has the database work out some values, with no table and no other plugin. */
  <T> T evaluate(SqlBuilder query, Jdbc.RowReader<T> reader) throws SQLException {
    BoundSql bound = query.build();
    try (PreparedStatement select = link.preparer(statement).prepare(bound.getSql())) {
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

  private int send(Sending sending) throws SQLException {
    DerivedStatement derived = plan.borrow(statement);
    try {
      int reported = derived.send(sending, parameter, this::execute);
      if (!sending.rendered) {
        InvalidGuardException unseen =
            new InvalidGuardException(
                "Another plugin ran the statement with SQL of its own, so it was not protected. Register IdempotentInterceptor before that plugin.");
        transaction.doom(unseen);
        throw unseen;
      }
      return reported < 0 ? sending.rows : reported;
    } catch (RuntimeException e) {
      // Rendering cannot throw a checked exception.
      if (sending.failure != null) {
        throw sending.failure;
      }
      throw e;
    } finally {
      plan.giveBack(derived);
    }
  }

  private int execute(MappedStatement derived, @Nullable Object arguments) throws SQLException {
    if (returned == null) {
      return executor.update(derived, arguments);
    }
    List<Object> rows =
        executor.query(derived, arguments, RowBounds.DEFAULT, Executor.NO_RESULT_HANDLER);
    returned.addAll(rows);
    return rows.size();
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
  private final class Sending implements DerivedStatement.Renderer {
    private final Rewriter rewriter;
    private final @Nullable SqlBuilder ready;
    private final @Nullable Object keyHolder;
    private boolean rendered;
    private int rows = -1;
    private @Nullable SQLException failure;

    Sending(Rewriter rewriter, @Nullable SqlBuilder ready, @Nullable Object keyHolder) {
      this.rewriter = rewriter;
      this.ready = ready;
      this.keyHolder = keyHolder;
    }

    @Override
    public BoundSql render(@Nullable Object arguments) {
      rendered = true;
      if (ready != null) {
        return ready.build();
      }
      try {
        return rewriter.rewrite(given != null ? given : statement.getBoundSql(arguments));
      } catch (SQLException e) {
        failure = e;
        throw new PersistenceException(e);
      }
    }

    /** With RETURNING the driver gives rows in place of a count, and MyBatis would drop them. */
    @Override
    public void executed(Statement jdbc) {
      executed = true;
      try {
        rows = jdbc.getUpdateCount();
        try (ResultSet result = rows < 0 ? jdbc.getResultSet() : null) {
          if (result != null) {
            rows = 0;
            while (result.next()) {
              rows++;
            }
          }
        }
      } catch (SQLException e) {
        throw new PersistenceException("Could not count the rows that " + plan.name + " wrote", e);
      }
    }

    @Override
    public boolean selectsKeyFirst() {
      return ready == null;
    }

    /** After a row that was passed over, a selectKey would read some earlier row's key. */
    @Override
    public @Nullable Object keyHolder(@Nullable Object arguments) {
      if (rows == 0 && !zeroMayBeAWrite) {
        return null;
      }
      return ready == null ? arguments : keyHolder;
    }
  }
}
