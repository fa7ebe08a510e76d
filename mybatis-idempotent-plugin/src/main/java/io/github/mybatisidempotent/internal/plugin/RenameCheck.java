package io.github.mybatisidempotent.internal.plugin;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.mybatis.Tap;
import io.github.mybatisidempotent.internal.table.Survey;
import io.github.mybatisidempotent.internal.write.GuardedSession;
import java.sql.SQLException;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.executor.ExecutorException;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/** Stops an unannotated write that another plugin leads to a guarded table under another name. */
final class RenameCheck {
  private RenameCheck() {}

  static boolean applies(Plans plans) {
    return plans.shared.plugins.mayRewrite() && !plans.tables.get().all.isEmpty();
  }

  static int send(
      GuardedSession session,
      Executor executor,
      MappedStatement statement,
      @Nullable Object parameter)
      throws SQLException {
    Tap.TextListener check =
        sql -> session.tables().requireRaised(statement, sql, session.transaction.connection);
    try {
      return requireNonNull(session.tap())
          .aroundText(executor, check, executor::update)
          .send(statement, parameter);
    } catch (ExecutorException e) {
      if (e.getCause() instanceof InvalidGuardException refusal) {
        throw new InvalidGuardException(
            Survey.nameOf(statement.getId()) + ": " + refusal.getMessage(), refusal.getCause());
      }
      throw e;
    }
  }
}
