package io.github.mybatisidempotent.internal.mybatis;

import io.github.mybatisidempotent.InvalidGuardException;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.function.UnaryOperator;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.executor.keygen.Jdbc3KeyGenerator;
import org.apache.ibatis.executor.keygen.KeyGenerator;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlCommandType;
import org.apache.ibatis.mapping.SqlSource;
import org.apache.ibatis.mapping.StatementType;
import org.jspecify.annotations.Nullable;

/**
 * A copy of a mapped statement that asks the running call for its SQL, and tells that call when the
 * SQL has run. Rendering stays inside MyBatis's executor, so it follows {@code selectKey} and other
 * plugins as it would without us. Used by one call at a time.
 */
public final class DerivedStatement implements SqlSource {
  /** Hands a statement to the next executor in the chain. */
  public interface Sender {
    int send(MappedStatement statement, @Nullable Object parameter) throws SQLException;
  }

  /** The running call's side of a send. */
  public interface Renderer {
    BoundSql render(@Nullable Object parameter) throws SQLException;

    /** The SQL has run without an error. Not called in a batch. */
    void executed(Statement jdbc);

    /** After {@link #executed}: the object that takes generated keys, or null to drop them. */
    default @Nullable Object keyHolder(@Nullable Object parameter) {
      return parameter;
    }
  }

  public final MappedStatement original;
  private final MappedStatement statement;
  private @Nullable Renderer call;
  private @Nullable Thread caller;

  /** MyBatis lets no checked exception out of rendering. */
  private @Nullable SQLException renderingFailure;

  /** A batch executor knows key generators by their exact class, so for a batch none is watched. */
  public DerivedStatement(MappedStatement original, boolean versioned, boolean batched) {
    this(original, versioned, batched, StatementType.PREPARED);
    checkType(original);
  }

  /** For SQL whose outcome is not checked. It keeps its type and its key generator. */
  public static DerivedStatement unchecked(MappedStatement original) {
    return new DerivedStatement(original, false, true, original.getStatementType());
  }

  private DerivedStatement(
      MappedStatement original, boolean versioned, boolean batched, StatementType type) {
    this.original = original;
    this.statement =
        copy(
            original,
            this,
            builder ->
                builder
                    .statementType(type)
                    // A cached row with an old version can never be saved, and a cached write never
                    // runs.
                    .cache(SecondLevelCache.of(original))
                    .flushCacheRequired(
                        original.isFlushCacheRequired()
                            || versioned
                            || original.getSqlCommandType() == SqlCommandType.SELECT)
                    .keyGenerator(
                        batched ? original.getKeyGenerator() : watch(original.getKeyGenerator())));
  }

  /** Copies a statement, with other SQL and some changes. */
  public static MappedStatement copy(
      MappedStatement original, SqlSource sql, UnaryOperator<MappedStatement.Builder> changes) {
    return copy(original, original.getId(), sql, changes);
  }

  /** The same, under another id. */
  public static MappedStatement copy(
      MappedStatement original,
      String id,
      SqlSource sql,
      UnaryOperator<MappedStatement.Builder> changes) {
    MappedStatement.Builder builder =
        new MappedStatement.Builder(
                original.getConfiguration(), id, sql, original.getSqlCommandType())
            .resource(original.getResource())
            .parameterMap(original.getParameterMap())
            .resultMaps(original.getResultMaps())
            .resultSetType(original.getResultSetType())
            .resultOrdered(original.isResultOrdered())
            .resultSets(join(original.getResultSets()))
            .fetchSize(original.getFetchSize())
            .timeout(original.getTimeout())
            .cache(original.getCache())
            .flushCacheRequired(original.isFlushCacheRequired())
            .keyGenerator(original.getKeyGenerator())
            .keyProperty(join(original.getKeyProperties()))
            .keyColumn(join(original.getKeyColumns()))
            .databaseId(original.getDatabaseId())
            .lang(original.getLang());
    MappedStatement copy = changes.apply(builder).build();
    MyBatisInternals.copyNewerFields(original, copy);
    return copy;
  }

  public static void checkType(MappedStatement statement) {
    if (statement.getStatementType() == StatementType.CALLABLE) {
      throw new InvalidGuardException(
          "It is a callable statement, whose writes and commits cannot be seen. Use a plain INSERT, UPDATE or DELETE.");
    }
  }

  public int send(Renderer running, @Nullable Object parameter, Sender sender) throws SQLException {
    call = running;
    caller = Thread.currentThread();
    try {
      return sender.send(statement, parameter);
    } catch (RuntimeException e) {
      if (renderingFailure != null) {
        throw renderingFailure;
      }
      throw e;
    } finally {
      renderingFailure = null;
      call = null;
      caller = null;
    }
  }

  /** A plugin that logs SQL may ask after the call, or from another thread. */
  private @Nullable Renderer running() {
    return caller == Thread.currentThread() ? call : null;
  }

  @Override
  public BoundSql getBoundSql(@Nullable Object parameter) {
    Renderer running = running();
    try {
      return running == null ? original.getBoundSql(parameter) : running.render(parameter);
    } catch (SQLException e) {
      renderingFailure = e;
      throw new PersistenceException(e);
    }
  }

  /** MyBatis asks the driver for generated keys only if the generator is of its JDBC kind. */
  private KeyGenerator watch(KeyGenerator generator) {
    if (generator instanceof Jdbc3KeyGenerator) {
      return new Jdbc3KeyGenerator() {
        @Override
        public void processAfter(
            Executor executor, MappedStatement ms, Statement jdbc, Object parameter) {
          executed(generator, executor, jdbc, parameter);
        }
      };
    }
    return FlexSql.keepingKeyColumns(
        generator,
        new KeyGenerator() {
          @Override
          public void processBefore(
              Executor executor, MappedStatement ms, Statement jdbc, Object parameter) {
            generator.processBefore(executor, ms, jdbc, parameter);
          }

          @Override
          public void processAfter(
              Executor executor, MappedStatement ms, Statement jdbc, Object parameter) {
            executed(generator, executor, jdbc, parameter);
          }
        });
  }

  private void executed(
      KeyGenerator generator, Executor executor, Statement jdbc, Object parameter) {
    Renderer running = running();
    if (running != null) {
      running.executed(jdbc);
    }
    Object holder = running == null ? parameter : running.keyHolder(parameter);
    if (holder != null || parameter == null) {
      generator.processAfter(executor, statement, jdbc, holder);
    }
  }

  private static @Nullable String join(String @Nullable [] names) {
    return names == null ? null : String.join(",", names);
  }
}
