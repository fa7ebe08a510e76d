package io.github.mybatisidempotent.internal.plugin;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.Dialects;
import io.github.mybatisidempotent.internal.mybatis.SqlTemplate;
import io.github.mybatisidempotent.internal.table.Coverage;
import io.github.mybatisidempotent.internal.table.GuardedTable;
import io.github.mybatisidempotent.internal.table.GuardedTables;
import io.github.mybatisidempotent.internal.table.Survey;
import io.github.mybatisidempotent.internal.transaction.Framework;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.transaction.SharedState;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.logging.Log;
import org.apache.ibatis.logging.LogFactory;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/** What plain MyBatis checks at a configuration's first statement, and a framework at start-up. */
final class FirstStatement {
  private static final Pattern DDL =
      Pattern.compile("(?i)(?:\\s|--.*|#.*|/\\*(?s:.*?)\\*/)*+(CREATE|ALTER|DROP|RUNSCRIPT)\\b");

  private volatile boolean serverPassed;
  private volatile @Nullable GuardedTables tablesPassed;
  private List<String> logged = List.of();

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
  void checkTables(Survey survey, MappedStatement statement, Executor session, SharedState shared)
      throws SQLException {
    GuardedTables tables = survey.tables;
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
    if (shared.framework() == Framework.NONE) {
      logCoverage(survey);
    }
  }

  /** MyBatis's log has no level between debug and warn. Mappers may be added later. */
  private synchronized void logCoverage(Survey survey) {
    Log log = LogFactory.getLog("io.github.mybatisidempotent.VersionCoverage");
    if (log.isDebugEnabled()) {
      List<String> lines = new Coverage(survey).summaries();
      lines.stream()
          .filter(line -> !logged.contains(line))
          .forEach(line -> log.debug("Guarded table " + line));
      logged = lines;
    }
  }

  boolean hasPassed(GuardedTables tables, Map<String, ?> plans) {
    return tablesPassed == tables && (serverPassed || plans.isEmpty());
  }
}
