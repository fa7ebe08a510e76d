package io.github.mybatisidempotent.internal;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dedup.DedupTable;
import io.github.mybatisidempotent.internal.dedup.Jdbc;
import io.github.mybatisidempotent.internal.dialect.Dialect;
import io.github.mybatisidempotent.internal.dialect.Dialects;
import io.github.mybatisidempotent.internal.dialect.Failure;
import io.github.mybatisidempotent.internal.shard.KeyRouter;
import io.github.mybatisidempotent.internal.shard.ShardingSphere;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.ibatis.executor.BatchExecutor;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.executor.SimpleExecutor;
import org.apache.ibatis.executor.statement.StatementUtil;
import org.apache.ibatis.logging.jdbc.ConnectionLogger;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.transaction.Transaction;
import org.jspecify.annotations.Nullable;

/** A session's way to its database, for the plugin's own statements. */
final class Link {
  final Guards guards;
  final Transaction transaction;
  private @Nullable Connection connection;
  private @Nullable Dialect dialect;
  private @Nullable KeyRouter router;

  Link(Guards guards, Transaction transaction) {
    this.guards = guards;
    this.transaction = transaction;
  }

  Connection connection() throws SQLException {
    Connection current = transaction.getConnection();
    if (current != connection) {
      ShardingSphere shards = ShardingSphere.behind(current);
      router = shards == null ? null : new KeyRouter(shards, guards.dedupTable);
      connection = current;
      dialect = null;
    }
    return current;
  }

  /** Null unless the latest {@link #connection} is ShardingSphere's. */
  @Nullable KeyRouter router() {
    return router;
  }

  void transactionEnded() {
    if (router != null) {
      router.transactionEnded();
    }
  }

  Dialect dialect() throws SQLException {
    Connection current = connection();
    if (dialect == null) {
      dialect = Dialects.of(current);
    }
    return dialect;
  }

  /**
   * An executor in the same transaction that goes through every other plugin, outside us as well as
   * inside. Do not close it: that would close the connection.
   */
  Executor sideExecutor(ExecutorType type) {
    Configuration configuration = guards.configuration;
    Object executor =
        type == ExecutorType.BATCH
            ? new BatchExecutor(configuration, transaction)
            : new SimpleExecutor(configuration, transaction);
    for (Interceptor plugin : configuration.getInterceptors()) {
      if (!(plugin instanceof ExecutorPlugin) && !isPageHelper(plugin)) {
        executor = plugin.plugin(executor);
      }
    }
    return (Executor) executor;
  }

  /** It pages whichever query comes next on the thread, and that page is meant for the caller's. */
  private static boolean isPageHelper(Interceptor plugin) {
    return Stream.<Class<?>>iterate(plugin.getClass(), Objects::nonNull, Class::getSuperclass)
        .anyMatch(type -> type.getName().startsWith("com.github.pagehelper."));
  }

  DedupTable dedupTable(MappedStatement statement, String caller) throws SQLException {
    if (dialect().schemaResource() == null) {
      throw new InvalidGuardException(
          caller
              + ": The dedup table does not support "
              + connection().getMetaData().getDatabaseProductName()
              + ". It works on MySQL, MariaDB, PostgreSQL and H2.");
    }
    return new DedupTable(
        guards.dedupTable,
        dialect(),
        preparer(statement),
        router == null ? null : new ShardedTable(this, router, statement, caller));
  }

  /**
   * Throws a refusal that says where the DDL is, if the failure means that the table is missing.
   */
  void explainMissingTable(SQLException failure, String caller) throws SQLException {
    if (dialect().classify(failure) == Failure.MISSING_TABLE) {
      throw new InvalidGuardException(
          caller
              + ": The dedup table "
              + guards.dedupTable
              + " does not exist. Create it with the DDL in the plugin's jar, at "
              + dialect().schemaResource()
              + ".",
          failure);
    }
  }

  /** Prepares SQL with the logging and the time-out of the statement that it serves. */
  Jdbc.Preparer preparer(MappedStatement statement) {
    return sql -> prepare(connection(), statement, sql);
  }

  PreparedStatement prepare(Connection target, MappedStatement statement, String sql)
      throws SQLException {
    Connection logged =
        statement.getStatementLog().isDebugEnabled()
            ? ConnectionLogger.newInstance(target, statement.getStatementLog(), 0)
            : target;
    Integer timeout =
        statement.getTimeout() != null
            ? statement.getTimeout()
            : guards.configuration.getDefaultStatementTimeout();
    Integer remaining = transaction.getTimeout();
    PreparedStatement prepared = logged.prepareStatement(sql);
    if (timeout != null) {
      prepared.setQueryTimeout(timeout);
    }
    StatementUtil.applyTransactionTimeout(prepared, timeout, remaining);
    return prepared;
  }
}
