package io.github.mybatisidempotent.internal.plugin;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dedup.Claim;
import io.github.mybatisidempotent.internal.dedup.DedupTable;
import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.dedup.KeyPlaces;
import io.github.mybatisidempotent.internal.dedup.StoredKey;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.Boundary;
import io.github.mybatisidempotent.internal.transaction.Framework;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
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

  private interface Action<T> {
    T run(KeyOperations keys) throws SQLException;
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
      DedupTable table = DedupTable.of(session.transaction.connection, statement, "DedupKeys");
      try {
        result = action.run(new KeyOperations(session.transaction, statement, table));
      } catch (SQLException e) {
        table.explainMissing(e);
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
    return run(operations -> operations.claim(keys));
  }

  public Optional<StoredKey> find(Key key) {
    return run(operations -> operations.table().find(key));
  }

  public boolean release(Key key) {
    return run(operations -> operations.change(attempt -> operations.table().release(key)));
  }

  public long purge() {
    return run(KeyOperations::purge);
  }

  /** Throws {@link InvalidGuardException} unless the dedup table is there. */
  public void checkTable() {
    run(operations -> operations.table().check());
  }

  private record KeyOperations(
      SessionTransaction transaction, MappedStatement statement, DedupTable table) {
    Set<Key> claim(List<Key> keys) throws SQLException {
      SessionConnection connection = transaction.connection;
      if (!transaction.isOpen()
          || connection.shared.framework().commitsEachCall(connection.transaction)) {
        throw new InvalidGuardException(
            "DedupKeys.claim: There is no transaction, so the key would stay claimed even if the work failed. Call it inside one.");
      }
      List<Key> won =
          Atomic.run(
              transaction,
              statement.getId(),
              Boundary.NONE,
              attempt -> Claim.of(keys, table, attempt).won());
      if (!won.isEmpty()) {
        if (connection.routing() instanceof KeyPlaces places) {
          places.pin(won);
        }
        transaction.markWritten();
        transaction.count(Framework.Event.WRITE, statement.getId(), won.size());
      }
      Duplicates.count(keys.size() - won.size(), statement, transaction);
      return new HashSet<>(won);
    }

    long purge() throws SQLException {
      long total = 0;
      for (DedupTable part : table.parts()) {
        int chunk;
        do {
          chunk = change(attempt -> part.purgeChunk());
          transaction.count(Framework.Event.PURGED, statement.getId(), chunk);
          total += chunk;
        } while (chunk == part.purgeChunkSize() && !Thread.currentThread().isInterrupted());
      }
      return total;
    }

    <T> T change(Atomic.Work<T> work) throws SQLException {
      return Atomic.run(
          transaction,
          statement.getId(),
          Boundary.TRANSACTION,
          attempt -> {
            T result = work.run(attempt);
            transaction.markWritten();
            return result;
          });
    }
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
