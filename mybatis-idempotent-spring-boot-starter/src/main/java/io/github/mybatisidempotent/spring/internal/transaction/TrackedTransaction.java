package io.github.mybatisidempotent.spring.internal.transaction;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.transaction.Framework;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.support.SQLExceptionSubclassTranslator;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Passes the course of one Spring transaction on to the sessions that did guarded work in it. */
class TrackedTransaction implements TransactionSynchronization {
  private final List<Framework.Listener> sessions = new ArrayList<>();

  /** The sessions' marks at each savepoint. Weak, since Spring does not tell of a release. */
  private @Nullable Map<Object, List<Object>> marks;

  private boolean ended;
  private boolean watched;

  static @Nullable ConnectionHolder holder(DataSource source) {
    return (ConnectionHolder) TransactionSynchronizationManager.getResource(source);
  }

  void add(Framework.Listener session) {
    if (!sessions.isEmpty()) {
      session.shareVersionsWith(sessions.get(0));
    }
    sessions.add(session);
  }

  /** Call before a session joins. Transactions with no guarded work are left alone. */
  final void hearOfSavepoints(DataSource source) {
    if (SavepointWatch.NEEDED && !watched) {
      watched = true;
      SavepointWatch.start(
          requireNonNull(holder(source)), source, this::savepoint, this::savepointRollback);
    }
  }

  final boolean hasEnded() {
    return ended;
  }

  final void checkCanCommit() {
    try {
      for (Framework.Listener session : List.copyOf(sessions)) {
        session.beforeCommit();
      }
    } catch (SQLException e) {
      throw requireNonNull(new SQLExceptionSubclassTranslator().translate("Commit", null, e));
    }
  }

  /** First, so that other callbacks see the objects' final versions and may write by themselves. */
  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }

  @Override
  public final void savepoint(Object savepoint) {
    if (marks == null) {
      marks = new WeakHashMap<>();
    }
    marks.put(savepoint, sessions.stream().map(Framework.Listener::savepoint).toList());
  }

  @Override
  public final void savepointRollback(Object savepoint) {
    List<Object> marked = marks == null ? List.of() : marks.getOrDefault(savepoint, List.of());
    for (int i = 0; i < sessions.size(); i++) {
      sessions.get(i).beforeRollbackTo(i < marked.size() ? marked.get(i) : null);
    }
  }

  @Override
  public void afterCommit() {
    end(true);
  }

  @Override
  public void afterCompletion(int status) {
    end(status == STATUS_COMMITTED);
  }

  final void end(boolean committed) {
    ended = true;
    sessions.forEach(session -> session.completed(committed));
    sessions.clear();
    marks = null;
  }
}
