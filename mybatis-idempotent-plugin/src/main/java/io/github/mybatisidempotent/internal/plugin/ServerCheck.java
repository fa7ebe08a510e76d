package io.github.mybatisidempotent.internal.plugin;

import io.github.mybatisidempotent.internal.dialect.Dialects;
import io.github.mybatisidempotent.internal.transaction.Framework;
import io.github.mybatisidempotent.internal.transaction.SharedState;
import java.sql.SQLException;
import java.util.Map;
import org.apache.ibatis.executor.Executor;

/**
 * Refuses a server that is too old at a configuration's first statement, even if that is not an
 * annotated one. Those ask for the dialect themselves, on each database that they reach.
 */
final class ServerCheck {
  private volatile boolean passed;

  /** Call when the session is about to take its connection for an unannotated statement. */
  void run(Executor session, SharedState shared, Map<String, ?> plans) throws SQLException {
    if (passed || plans.isEmpty()) {
      return;
    }
    // A framework checks at start-up, and knows which of a router's targets matter.
    if (shared.framework() == Framework.NONE) {
      Dialects.of(session.getTransaction().getConnection());
    }
    passed = true;
  }
}
