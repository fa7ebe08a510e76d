package io.github.mybatisidempotent.internal;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dedup.DedupTable;
import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.dedup.StoredKey;
import io.github.mybatisidempotent.internal.shard.KeyRouter;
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
  /** With no dot, MyBatis gives it no short name that could clash with a user's. */
  static final String ID = "mybatis-idempotent:DedupKeys";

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
        session.transaction.link.explainMissingTable(e, CALLER);
        throw e;
      }
    }
  }

  private final SqlSession session;

  public KeyCommands(SqlSession session) {
    this.session = session;
    Configuration configuration = session.getConfiguration();
    synchronized (Guards.of(configuration)) {
      if (!configuration.hasStatement(ID, false)) {
        // The SQL is never sent. It is there for plugins that read or log each statement.
        SqlSource sql = new StaticSqlSource(configuration, "SELECT 'DedupKeys'");
        configuration.addMappedStatement(
            new MappedStatement.Builder(configuration, ID, sql, SqlCommandType.UPDATE).build());
      }
    }
  }

  /** Returns the keys that were new. */
  public Set<Key> claim(List<Key> keys) {
    return run(
        (guarded, statement) -> {
          SessionTransaction transaction = guarded.transaction;
          if (!transaction.isOpen()
              || transaction.link.guards.host().commitsEachCall(transaction.link.transaction)) {
            throw new InvalidGuardException(
                "DedupKeys.claim: There is no transaction, so the key would stay claimed even if the work failed. Call it inside one.");
          }
          Set<Key> won =
              Claims.around(
                  transaction, statement, CALLER, keys, claim -> new HashSet<>(claim.won()));
          if (!won.isEmpty()) {
            KeyRouter router = transaction.link.router();
            if (router != null) {
              router.pin(won);
            }
            transaction.promise();
            transaction.count(Host.Event.WRITE, statement, won.size());
          }
          if (won.size() < keys.size()) {
            transaction.count(Host.Event.DUPLICATE, statement, keys.size() - won.size());
          }
          return won;
        });
  }

  public Optional<StoredKey> find(Key key) {
    return run((guarded, statement) -> table(guarded, statement).find(key));
  }

  public boolean release(Key key) {
    return run(
        (guarded, statement) ->
            change(guarded, statement, () -> table(guarded, statement).release(key)));
  }

  public long purge() {
    return run(
        (guarded, statement) -> {
          long total = 0;
          for (DedupTable part : table(guarded, statement).parts()) {
            int chunk;
            do {
              chunk = change(guarded, statement, part::purgeChunk);
              guarded.transaction.count(Host.Event.PURGED, statement, chunk);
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
      GuardedSession guarded, MappedStatement statement, OwnTransaction.Work<T> work)
      throws SQLException {
    return OwnTransaction.retrying(
        guarded.transaction,
        statement,
        () -> {
          T result = work.run();
          guarded.transaction.promise();
          return result;
        });
  }

  private static DedupTable table(GuardedSession guarded, MappedStatement statement)
      throws SQLException {
    return guarded.transaction.link.dedupTable(statement, CALLER);
  }

  private <T> T run(Action<T> action) {
    Command<T> command = new Command<>(action);
    session.update(ID, command);
    if (command.result == null) {
      throw new InvalidGuardException(
          "DedupKeys: The session was opened before IdempotentInterceptor was registered. Open a new one.");
    }
    return command.result;
  }
}
