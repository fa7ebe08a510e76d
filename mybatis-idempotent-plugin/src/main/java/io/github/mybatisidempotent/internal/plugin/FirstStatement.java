package io.github.mybatisidempotent.internal.plugin;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.Dialects;
import io.github.mybatisidempotent.internal.mybatis.SqlTemplate;
import io.github.mybatisidempotent.internal.table.GuardedTable;
import io.github.mybatisidempotent.internal.table.GuardedTables;
import io.github.mybatisidempotent.internal.transaction.Framework;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.transaction.SharedState;
import java.sql.SQLException;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/** What plain MyBatis checks at a configuration's first statement, and a framework at start-up. */
final class FirstStatement {
  private static final Pattern DDL =
      Pattern.compile("(?i)(?:\\s|--.*|#.*|/\\*(?s:.*?)\\*/)*+(CREATE|ALTER|DROP|RUNSCRIPT)\\b");

  private volatile boolean serverPassed;
  private volatile @Nullable GuardedTables tablesPassed;

  /** Set if the framework could not reach the database. */
  volatile boolean tablesAreLeftToIt;

  /**
   * Refuses a server that is too old. Annotated statements do so on each database that they reach.
   */
  void checkServer(Executor session, SharedState shared, Map<String, ?> plans) throws SQLException {
    if (serverPassed || plans.isEmpty()) {
      return;
    }
    // A framework knows which of a router's targets matter.
    if (shared.framework() == Framework.NONE) {
      Dialects.of(session.getTransaction().getConnection());
    }
    serverPassed = true;
  }

  /** Refuses a declared table that is missing, unless the statement may be about to create it. */
  void checkTables(
      GuardedTables tables, MappedStatement statement, Executor session, SharedState shared)
      throws SQLException {
    if (tablesPassed == tables) {
      return;
    }
    if (tables.anyDeclared() && (tablesAreLeftToIt || shared.framework() == Framework.NONE)) {
      SqlTemplate template = SqlTemplate.of(statement);
      if (template != null
          && (DDL.matcher(template.text).lookingAt()
              || template.text.strip().matches("\\$\\{[^}]*}"))) {
        return;
      }
      SessionConnection connection = new SessionConnection(shared, session.getTransaction());
      for (GuardedTable table : tables.required()) {
        if (!tables.verify(table, statement, connection)) {
          throw new InvalidGuardException(GuardedTables.missing(table));
        }
      }
    }
    tablesPassed = tables;
  }

  boolean hasPassed(GuardedTables tables, Map<String, ?> plans) {
    return tablesPassed == tables && (serverPassed || plans.isEmpty());
  }
}
