package io.github.mybatisidempotent.internal.plugin;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dedup.Claim;
import io.github.mybatisidempotent.internal.dedup.DedupTable;
import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.dedup.KeyPlaces;
import io.github.mybatisidempotent.internal.dedup.StoredKey;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.Framework;
import io.github.mybatisidempotent.internal.transaction.SessionTransaction;
import io.github.mybatisidempotent.internal.write.Duplicates;
import io.github.mybatisidempotent.internal.write.GuardedSession;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.ibatis.builder.StaticSqlSource;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlCommandType;
import org.apache.ibatis.mapping.SqlSource;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.jspecify.annotations.Nullable;

/**
 * Runs {@code DedupKeys} calls through a session, as the parameter of a statement that our executor
 * knows. That way they share its connection and transaction, whatever kind of session it is.
 */
public final class KeyCommands {

  private static final String CALLER = "DedupKeys";

  private interface Action<T> {
    T run(GuardedSession session, MappedStatement statement) throws SQLException;
  }

  /** The statement's parameter. */
  static final class Command<T> {
    private final Action<T> action;
    private @Nullable T result;

    private Command(Action<T> action) {
      this.action = action;
    }

    void run(GuardedSession session, MappedStatement statement) throws SQLException {
      session.begin();
      session.beforeImplicitFlush();
      try {
        result = action.run(session, statement);
      } catch (SQLException e) {
        table(session, statement).explainMissing(e);
        throw e;
      }
    }
  }

  private final SqlSession session;

  public KeyCommands(SqlSession session) {
    this.session = session;
    Configuration configuration = session.getConfiguration();
    synchronized (Plans.of(configuration)) {
      if (!configuration.hasStatement(Plans.DEDUP_KEYS, false)) {
        // The SQL is never sent. It is there for plugins that read or log each statement.
        SqlSource sql = new StaticSqlSource(configuration, "SELECT 'DedupKeys'");
        configuration.addMappedStatement(
            new MappedStatement.Builder(configuration, Plans.DEDUP_KEYS, sql, SqlCommandType.UPDATE)
                .build());
      }
    }
  }

  /** Returns the keys that were new. */
  public Set<Key> claim(List<Key> keys) {
    return run(
        (guarded, statement) -> {
          SessionTransaction transaction = guarded.transaction;
          if (!transaction.isOpen()
              || transaction
                  .connection
                  .shared
                  .framework()
                  .commitsEachCall(transaction.connection.transaction)) {
            throw new InvalidGuardException(
                "DedupKeys.claim: There is no transaction, so the key would stay claimed even if the work failed. Call it inside one.");
          }
          DedupTable table = table(guarded, statement);
          Set<Key> won =
              Atomic.run(
                  transaction,
                  statement.getId(),
                  Atomic.Boundary.NONE,
                  attempt -> new HashSet<>(Claim.of(keys, table, attempt).won()));
          if (!won.isEmpty()) {
            if (transaction.connection.routing() instanceof KeyPlaces places) {
              places.pin(won);
            }
            transaction.markWritten();
            transaction.count(Framework.Event.WRITE, statement.getId(), won.size());
          }
          Duplicates.count(keys.size() - won.size(), statement, transaction);
          return won;
        });
  }

  public Optional<StoredKey> find(Key key) {
    return run((guarded, statement) -> table(guarded, statement).find(key));
  }

  public boolean release(Key key) {
    return run(
        (guarded, statement) ->
            change(guarded, statement, attempt -> table(guarded, statement).release(key)));
  }

  public long purge() {
    return run(
        (guarded, statement) -> {
          long total = 0;
          for (DedupTable part : table(guarded, statement).parts()) {
            int chunk;
            do {
              chunk = change(guarded, statement, attempt -> part.purgeChunk());
              guarded.transaction.count(Framework.Event.PURGED, statement.getId(), chunk);
              total += chunk;
            } while (chunk == DedupTable.PURGE_CHUNK && !Thread.currentThread().isInterrupted());
          }
          return total;
        });
  }

  /** Throws {@link InvalidGuardException} unless the dedup table is there. */
  public void checkTable() {
    run(
        (guarded, statement) -> {
          table(guarded, statement).check();
          return true;
        });
  }

  private static <T> T change(
      GuardedSession guarded, MappedStatement statement, Atomic.Work<T> work) throws SQLException {
    return Atomic.run(
        guarded.transaction,
        statement.getId(),
        Atomic.Boundary.TRANSACTION,
        attempt -> {
          T result = work.run(attempt);
          guarded.transaction.markWritten();
          return result;
        });
  }

  private static DedupTable table(GuardedSession guarded, MappedStatement statement)
      throws SQLException {
    return DedupTable.of(guarded.transaction.connection, statement, CALLER);
  }

  private <T> T run(Action<T> action) {
    Command<T> command = new Command<>(action);
    session.update(Plans.DEDUP_KEYS, command);
    if (command.result == null) {
      throw new InvalidGuardException(
          "DedupKeys: The session was opened before IdempotentInterceptor was registered. Open a new one.");
    }
    return command.result;
  }
}
