package io.github.mybatisidempotent.internal.plugin;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.dedup.StoredKey;
import io.github.mybatisidempotent.internal.write.GuardedSession;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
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

    void run(GuardedSession session, Plans plans) throws SQLException {
      session.begin();
      session.beforeImplicitFlush();
      KeyOperations operations = KeyOperations.in(session.transaction, plans);
      try {
        result = action.run(operations);
      } catch (SQLException e) {
        operations.table().explainMissing(e);
        throw e;
      }
    }
  }

  private final SqlSession session;
  private final Plans plans;

  public KeyCommands(SqlSession session) {
    this.session = session;
    Configuration configuration = session.getConfiguration();
    plans = Plans.of(configuration);
    synchronized (plans) {
      if (!configuration.hasStatement(Plans.DEDUP_KEYS, false)) {
        configuration.addMappedStatement(plans.statement(Plans.DEDUP_KEYS));
      }
    }
  }

  /** Returns the keys that were new. */
  public Set<Key> claim(List<Key> keys) {
    keys.forEach(key -> plans.keyTypes().check(key, "DedupKeys"));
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
