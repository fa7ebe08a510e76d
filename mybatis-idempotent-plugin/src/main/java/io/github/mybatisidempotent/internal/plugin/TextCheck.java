package io.github.mybatisidempotent.internal.plugin;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.mybatis.RenderedStatement;
import io.github.mybatisidempotent.internal.mybatis.StatementIds;
import io.github.mybatisidempotent.internal.mybatis.Tap;
import io.github.mybatisidempotent.internal.sql.Effects;
import io.github.mybatisidempotent.internal.sql.Statements;
import io.github.mybatisidempotent.internal.sql.Syntax;
import io.github.mybatisidempotent.internal.transaction.KeyedWork;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.write.GuardedSession;
import io.github.mybatisidempotent.internal.write.WrittenTables;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.executor.ExecutorException;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/**
 * Reads an unannotated write's SQL as the driver gets it. It stops one that another plugin leads to
 * a guarded table under another name, and one that could not be undone with the key of its work.
 */
final class TextCheck {
  private record Reading(boolean endsTransaction, WrittenTables tables) {}

  /** Runs a query on the executor. */
  interface Query<T> {
    T run() throws SQLException;
  }

  private TextCheck() {}

  static boolean applies(Plans plans) {
    return mayRename(plans) || KeyedWork.current() != null;
  }

  /** {@code own} gives the SQL once it is rendered, if it writes a guarded table. */
  static int send(
      Plans plans,
      GuardedSession session,
      Executor executor,
      MappedStatement statement,
      @Nullable Object parameter,
      Supplier<@Nullable RenderedStatement> own)
      throws SQLException {
    SessionConnection connection = session.connection();
    boolean keyed = KeyedWork.covers(connection);
    if (!keyed) {
      KeyedWork.requireInside(connection, StatementIds.nameOf(statement.getId()));
    }
    Tap.TextListener check =
        sql -> {
          if (mayRename(plans)) {
            session.tables().requireRaised(statement, own.get(), sql, connection);
          }
          if (keyed) {
            requireUndoable(sql, connection, statement);
          }
        };
    Tap tap = session.tap();
    String fixed = tap == null ? MyBatisInternals.staticSql(statement.getSqlSource()) : null;
    try {
      if (fixed != null) {
        checkNow(check, fixed, statement);
        return executor.update(statement, parameter);
      }
      return (tap != null ? tap : new Tap(connection.transaction))
          .aroundText(executor, check, executor::update)
          .send(statement, parameter);
    } catch (ExecutorException e) {
      throw named(e, statement);
    }
  }

  private static void checkNow(Tap.TextListener check, String sql, MappedStatement statement)
      throws SQLException {
    try {
      check.beforePrepare(sql);
    } catch (InvalidGuardException refusal) {
      throw named(refusal, statement);
    }
  }

  private static RuntimeException named(ExecutorException failure, MappedStatement statement) {
    return failure.getCause() instanceof InvalidGuardException refusal
        ? named(refusal, statement)
        : failure;
  }

  private static InvalidGuardException named(
      InvalidGuardException refusal, MappedStatement statement) {
    return StatementIds.refusal(StatementIds.nameOf(statement.getId()), refusal);
  }

  /** Runs a query that may write, such as an UPDATE with RETURNING, past other plugins. */
  static <T> T query(
      GuardedSession session,
      Executor executor,
      MappedStatement statement,
      @Nullable RenderedStatement own,
      Query<T> query)
      throws SQLException {
    Tap tap = session.tap();
    if (tap == null || session.tables().all.isEmpty()) {
      return query.run();
    }
    SessionConnection connection = session.connection();
    List<T> result = new ArrayList<>(1);
    try {
      tap.aroundText(
              executor,
              sql -> session.tables().requireRaised(statement, own, sql, connection),
              (same, unused) -> {
                result.add(query.run());
                return 0;
              })
          .send(statement, null);
    } catch (ExecutorException e) {
      throw named(e, statement);
    }
    return result.get(0);
  }

  /** A query may be a write with RETURNING. Call it only while there is {@link KeyedWork}. */
  static void beforeQuery(GuardedSession session, MappedStatement statement, Object parameter)
      throws SQLException {
    SessionConnection connection = session.connection();
    if (KeyedWork.excludes(connection)
        && Effects.countsAllWrites(statement.getBoundSql(parameter).getSql())) {
      KeyedWork.requireInside(connection, StatementIds.nameOf(statement.getId()));
    }
  }

  /** Whether the SQL of each unannotated write is checked as it is sent. */
  static boolean mayRename(Plans plans) {
    return plans.shared.plugins.mayRewrite() && !plans.tables.get().all.isEmpty();
  }

  private static void requireUndoable(
      String sql, SessionConnection connection, MappedStatement statement) throws SQLException {
    Syntax syntax = connection.dialect().syntax();
    Reading reading =
        connection.shared.sqlCache.get(
            Reading.class,
            syntax,
            sql,
            () ->
                new Reading(
                    Effects.endsTransaction(sql, syntax),
                    new WrittenTables("", Statements.targets(sql, syntax))));
    if (reading.endsTransaction) {
      throw new InvalidGuardException(
          "Its SQL would end the transaction in the middle of work that runs once, and so part the key from the work."
              + " Send it before or after the work. In place of TRUNCATE, use DELETE.");
    }
    reading.tables.requireRollback(connection, statement);
  }
}
