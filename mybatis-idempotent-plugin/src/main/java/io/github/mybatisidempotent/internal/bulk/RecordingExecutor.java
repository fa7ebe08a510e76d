package io.github.mybatisidempotent.internal.bulk;

import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.stream.Stream;
import org.apache.ibatis.executor.BatchExecutor;
import org.apache.ibatis.executor.SimpleExecutor;
import org.apache.ibatis.executor.keygen.Jdbc3KeyGenerator;
import org.apache.ibatis.executor.keygen.NoKeyGenerator;
import org.apache.ibatis.executor.statement.StatementHandler;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.StatementType;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Intercepts;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ResultHandler;
import org.apache.ibatis.session.RowBounds;
import org.apache.ibatis.transaction.Transaction;
import org.jspecify.annotations.Nullable;

/**
 * An executor that can record a write in place of running it. Unlike MyBatis's batch executor it
 * prepares every element, so a plugin that rewrites SQL by the element's values sees each one. It
 * shares the session's transaction, and so is never closed.
 */
final class RecordingExecutor extends SimpleExecutor {
  private final RecordingConnection.Flush flush;
  private @Nullable RecordingConnection recording;
  private @Nullable String deferred;
  private @Nullable RecordedStatement recorded;

  RecordingExecutor(
      Configuration configuration, Transaction transaction, RecordingConnection.Flush flush) {
    super(configuration, transaction);
    this.flush = flush;
  }

  /** Whether the statement's rows may wait, as far as MyBatis and other plugins are concerned. */
  static boolean canDefer(Configuration configuration, MappedStatement statement) {
    return canWait(statement)
        && configuration.getInterceptors().stream().noneMatch(RecordingExecutor::missesBatches);
  }

  /** Records the next write of this statement. Any other write is run at once. */
  void defer(MappedStatement statement) {
    deferred = statement.getId();
  }

  /** Returns the row just recorded, or null if the write was run at once. */
  @Nullable RecordedStatement take() {
    RecordedStatement row = recorded;
    recorded = null;
    return row;
  }

  @Override
  public int doUpdate(MappedStatement statement, Object parameter) throws SQLException {
    if (!statement.getId().equals(deferred) || !canWait(statement)) {
      flush.run();
      return super.doUpdate(statement, parameter);
    }
    deferred = null;
    if (recording == null) {
      recording = new RecordingConnection(getConnection(statement.getStatementLog()), flush);
    }
    StatementHandler handler =
        configuration.newStatementHandler(
            this, statement, parameter, RowBounds.DEFAULT, null, null);
    Statement prepared = handler.prepare(recording.standIn, transaction.getTimeout());
    try {
      handler.parameterize(prepared);
      recorded = recording.capture(handler, prepared);
      if (recorded == null) {
        // A plugin has put a statement of its own in the place of ours.
        flush.run();
        int[] counts = prepared.executeBatch();
        return counts.length == 1 ? counts[0] : Statement.SUCCESS_NO_INFO;
      }
      recorded.statement = statement;
      recorded.parameter = parameter;
      return BatchExecutor.BATCH_UPDATE_RETURN_VALUE;
    } finally {
      if (recorded == null) {
        closeStatement(prepared);
      }
    }
  }

  /** A plugin that reads the row before it is changed must see the elements before this one. */
  @Override
  @SuppressWarnings("rawtypes") // Executor declares ResultHandler raw.
  public <E> List<E> doQuery(
      MappedStatement statement,
      Object parameter,
      RowBounds bounds,
      ResultHandler handler,
      BoundSql sql)
      throws SQLException {
    flush.run();
    return super.doQuery(statement, parameter, bounds, handler, sql);
  }

  /** A selectKey, or any other generator, may read what the rows before it have written. */
  private static boolean canWait(MappedStatement statement) {
    Class<?> generator = statement.getKeyGenerator().getClass();
    return statement.getStatementType() == StatementType.PREPARED
        && (generator == NoKeyGenerator.class || generator == Jdbc3KeyGenerator.class);
  }

  /** Whether the plugin watches statements being run, but not those being added to a batch. */
  private static boolean missesBatches(Interceptor plugin) {
    Intercepts intercepts = plugin.getClass().getAnnotation(Intercepts.class);
    List<String> methods =
        intercepts == null
            ? List.of()
            : Stream.of(intercepts.value())
                .filter(signature -> signature.type() == StatementHandler.class)
                .map(signature -> signature.method())
                .toList();
    return methods.contains("update") && !methods.contains("batch");
  }
}
