package io.github.mybatisidempotent.internal.unique;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.mybatis.BoundValues;
import io.github.mybatisidempotent.internal.mybatis.RenderedStatement;
import io.github.mybatisidempotent.internal.mybatis.StatementIds;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.ibatis.executor.SimpleExecutor;
import org.apache.ibatis.executor.statement.StatementHandler;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.session.ResultHandler;
import org.apache.ibatis.session.RowBounds;
import org.jspecify.annotations.Nullable;

/**
 * Shows what the other plugins make of a query in the method's name, such as the condition that a
 * tenant plugin adds. The query does not run. This executor shares the session's transaction, and
 * so is never closed.
 */
@SuppressWarnings("rawtypes") // Executor declares ResultHandler raw.
final class QueryRehearsal extends SimpleExecutor {
  private final String id;
  private @Nullable FinalSql recorded;

  private QueryRehearsal(InsertCall call) {
    super(call.statement.getConfiguration(), call.connection.transaction);
    id = call.statement.getId();
  }

  static FinalSql of(InsertCall call, BoundSql query) throws SQLException {
    // A plugin that encrypts the arguments in place has done so for the INSERT already.
    List<RenderedStatement> kept =
        Stream.of(call.own.bound, query)
            .map(bound -> BoundValues.live(call.statement.getConfiguration(), bound))
            .map(bound -> new RenderedStatement(call.statement, bound).keepValues())
            .toList();
    QueryRehearsal executor = new QueryRehearsal(call);
    try {
      call.connection.shared.plugins.select(executor, call.statement, query);
    } finally {
      kept.forEach(RenderedStatement::restoreArguments);
    }
    if (executor.recorded == null) {
      throw new InvalidGuardException(
          "Another plugin answered a query in the place of the database. Have that plugin leave this method alone.");
    }
    return executor.recorded;
  }

  @Override
  public <E> List<E> doQuery(
      MappedStatement statement,
      Object parameter,
      RowBounds bounds,
      ResultHandler results,
      BoundSql sql)
      throws SQLException {
    if (!StatementIds.isOrCopies(statement, id, configuration)) {
      return super.doQuery(statement, parameter, bounds, results, sql);
    }
    StatementHandler handler =
        configuration.newStatementHandler(this, statement, parameter, bounds, results, sql);
    try (Recorder recorder = new Recorder(transaction.getConnection())) {
      recorder.prepare(handler, null);
      recorded = new FinalSql(handler, recorder, configuration, transaction.getConnection());
    }
    return new ArrayList<>();
  }
}
