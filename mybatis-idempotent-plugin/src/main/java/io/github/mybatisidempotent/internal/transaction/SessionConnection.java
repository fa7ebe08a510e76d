package io.github.mybatisidempotent.internal.transaction;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.Dialect;
import io.github.mybatisidempotent.internal.dialect.Dialects;
import io.github.mybatisidempotent.internal.dialect.Failure;
import io.github.mybatisidempotent.internal.dialect.Jdbc;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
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
  private @Nullable Dialect dialect;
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
      dialect = null;
    }
    return current;
  }

  /** Null unless the latest {@link #jdbc} connection leads to several databases. */
  public @Nullable Routing routing() {
    return routing;
  }

  public Dialect dialect() throws SQLException {
    Connection current = jdbc();
    if (dialect == null) {
      dialect = routing == null ? Dialects.of(current) : routing.dialect();
    }
    return dialect;
  }

  /** Null if the table is missing, or its database is not known. */
  public @Nullable TableShape shape(MappedStatement statement, String table) throws SQLException {
    return shared.tableShapes.get(jdbc(), dialect(), preparer(statement), table);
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
    return sql -> prepare(jdbc(), statement, sql);
  }

  public PreparedStatement prepare(Connection target, MappedStatement statement, String sql)
      throws SQLException {
    Connection logged =
        statement.getStatementLog().isDebugEnabled()
            ? ConnectionLogger.newInstance(target, statement.getStatementLog(), 0)
            : target;
    Integer timeout =
        statement.getTimeout() != null
            ? statement.getTimeout()
            : shared.configuration.getDefaultStatementTimeout();
    Integer remaining = transaction.getTimeout();
    PreparedStatement prepared = logged.prepareStatement(sql);
    if (timeout != null) {
      prepared.setQueryTimeout(timeout);
    }
    StatementUtil.applyTransactionTimeout(prepared, timeout, remaining);
    return prepared;
  }
}
