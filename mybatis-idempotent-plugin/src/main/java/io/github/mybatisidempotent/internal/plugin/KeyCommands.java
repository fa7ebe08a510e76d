package io.github.mybatisidempotent.internal.plugin;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.dedup.StoredKey;
import io.github.mybatisidempotent.internal.transaction.Transactor;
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

  /** Returns anything but null. */
  interface Step<T> {
    T run(GuardedSession session) throws SQLException;
  }

  /** The statement's parameter. */
  static final class Command<T> {
    private final Step<T> step;
    private @Nullable T result;

    private Command(Step<T> step) {
      this.step = step;
    }

    void run(GuardedSession session) throws SQLException {
      result = step.run(session);
    }
  }

  private final SqlSession session;
  final Plans plans;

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
    return operate(operations -> operations.claim(keys));
  }

  public Optional<StoredKey> find(Key key) {
    return operate(operations -> operations.table().find(key));
  }

  public boolean release(Key key) {
    return operate(operations -> operations.change(attempt -> operations.table().release(key)));
  }

  public void dropResult(Key key) {
    operate(operations -> operations.change(attempt -> operations.table().dropResult(key)));
  }

  public long purge() {
    return operate(KeyOperations::purge);
  }

  /** Who opens a transaction on this session, if there is none. */
  Transactor transactor(String caller) {
    Transactor frameworks = plans.shared.framework().transactor(session, caller);
    if (frameworks != null) {
      return frameworks;
    }
    record Seen(GuardedSession session, boolean open, boolean local) {}
    Seen seen =
        run(
            session -> {
              session.begin();
              return new Seen(session, session.transaction.isOpen(), session.transaction.isLocal());
            });
    if (!seen.local && seen.session.executor.isClosed()) {
      throw new InvalidGuardException(
          caller
              + ": This session ends after each call, so the key could not commit with the work."
              + " Call it inside a transaction, or use the Spring Boot starter.");
    }
    return new SessionTransactor(seen.open ? Transactor.State.CALLERS : Transactor.State.NONE);
  }

  private <T> T operate(Action<T> action) {
    return run(
        session -> {
          session.begin();
          session.beforeImplicitFlush();
          KeyOperations operations = KeyOperations.in(session.transaction, plans);
          try {
            return action.run(operations);
          } catch (SQLException e) {
            operations.table().explainMissing(e);
            throw e;
          }
        });
  }

  <T> T run(Step<T> step) {
    Command<T> command = new Command<>(step);
    session.update(Plans.DEDUP_KEYS, command);
    if (command.result == null) {
      throw new InvalidGuardException(
          "DedupKeys: The session was opened before IdempotentInterceptor was registered. Open a new one.");
    }
    return command.result;
  }
}
