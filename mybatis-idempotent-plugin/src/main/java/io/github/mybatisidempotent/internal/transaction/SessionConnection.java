package io.github.mybatisidempotent.internal.transaction;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.Database;
import io.github.mybatisidempotent.internal.dialect.Dialect;
import io.github.mybatisidempotent.internal.dialect.Failure;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.function.Function;
import org.apache.ibatis.executor.keygen.Jdbc3KeyGenerator;
import org.apache.ibatis.executor.statement.StatementUtil;
import org.apache.ibatis.logging.jdbc.ConnectionLogger;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.transaction.Transaction;
import org.jspecify.annotations.Nullable;

/** A session's way to its database, for the plugin's own statements. */
public final class SessionConnection {
  public final SharedState shared;
  public final Transaction transaction;

  private @Nullable Connection connection;
  private @Nullable Database database;
  private @Nullable Routing routing;

  public SessionConnection(SharedState shared, Transaction transaction) {
    this.shared = shared;
    this.transaction = transaction;
  }

  public Connection jdbc() throws SQLException {
    Connection current = transaction.getConnection();
    if (current != connection) {
      routing = shared.routings.behind(current, shared.dedupTable);
      connection = current;
      database = null;
    }
    return current;
  }

  /** Null unless the latest {@link #jdbc} connection leads to several databases. */
  public @Nullable Routing routing() {
    return routing;
  }

  public Database database() throws SQLException {
    Connection current = jdbc();
    if (database == null) {
      database =
          routing == null
              ? shared.databases.of(current)
              : shared.databases.named("", routing.name(), routing.dialect());
    }
    return database;
  }

  public Dialect dialect() throws SQLException {
    return database().dialect;
  }

  /** A table's definition as of the last minute, or null if it is missing. */
  public @Nullable TableShape shape(MappedStatement statement, String table) throws SQLException {
    return database().shape(table, true, jdbc(), name -> readShape(statement, name));
  }

  /**
   * Checks a table's definition, which is read only once for each database. A refusal may rest on a
   * definition that has since changed, so it is given only after a fresh look.
   *
   * @param check is given null if the table is missing
   */
  public <T> T verify(
      MappedStatement statement, String table, Function<@Nullable TableShape, T> check)
      throws SQLException {
    Database.Catalog catalog = name -> readShape(statement, name);
    try {
      return check.apply(database().shape(table, false, jdbc(), catalog));
    } catch (InvalidGuardException e) {
      database().forget(table);
      return check.apply(database().shape(table, false, jdbc(), catalog));
    }
  }

  private @Nullable TableShape readShape(MappedStatement statement, String table)
      throws SQLException {
    Routing.Node node = routing == null ? null : routing.anyPart(table);
    return dialect().readShape(node == null ? table : node.table(), preparer(statement, node));
  }

  /** As {@link #preparer(MappedStatement)}; for a node, the SQL goes straight to its database. */
  public Jdbc.Preparer preparer(MappedStatement statement, Routing.@Nullable Node node) {
    return sql ->
        prepare(
            node == null || routing == null ? jdbc() : routing.connection(node.dataSource()),
            statement,
            sql,
            false);
  }

  /** A refusal for something that this connection's database lacks. */
  public InvalidGuardException unsupported(String subject) throws SQLException {
    return new InvalidGuardException(
        subject
            + " does not support "
            + jdbc().getMetaData().getDatabaseProductName()
            + ". It works on MySQL, MariaDB, PostgreSQL and H2.");
  }

  /** Throws a refusal that says where the DDL is, if the failure is that our table is missing. */
  public void explainMissing(String table, SQLException failure) throws SQLException {
    if (dialect().classify(failure) == Failure.MISSING_TABLE) {
      throw new InvalidGuardException(
          table
              + " does not exist. Create it with the DDL in the plugin's jar, at "
              + dialect().schemaResource()
              + ".",
          failure);
    }
  }

  /** Prepares SQL with the logging and the time-out of the statement that it serves. */
  public Jdbc.Preparer preparer(MappedStatement statement) {
    return preparer(statement, null);
  }

  /** As {@link #preparer(MappedStatement)}, and asks for the keys that the statement wants. */
  public PreparedStatement prepareWithKeys(MappedStatement statement, String sql)
      throws SQLException {
    return prepare(
        jdbc(), statement, sql, statement.getKeyGenerator() instanceof Jdbc3KeyGenerator);
  }

  private PreparedStatement prepare(
      Connection target, MappedStatement statement, String sql, boolean keys) throws SQLException {
    Connection logged =
        statement.getStatementLog().isDebugEnabled()
            ? ConnectionLogger.newInstance(target, statement.getStatementLog(), 0)
            : target;
    Integer timeout =
        statement.getTimeout() != null
            ? statement.getTimeout()
            : shared.configuration.getDefaultStatementTimeout();
    Integer remaining = transaction.getTimeout();
    PreparedStatement prepared =
        !keys
            ? logged.prepareStatement(sql)
            : statement.getKeyColumns() == null
                ? logged.prepareStatement(sql, Statement.RETURN_GENERATED_KEYS)
                : logged.prepareStatement(sql, statement.getKeyColumns());
    if (timeout != null) {
      prepared.setQueryTimeout(timeout);
    }
    StatementUtil.applyTransactionTimeout(prepared, timeout, remaining);
    return prepared;
  }
}
