package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.sql.TableName;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/** The tables that have passed one check on one database, and how far that holds. Thread-safe. */
final class Passes {
  private static final int MAX_ENTRIES = 16_384;

  /** For which later calls a pass holds. */
  enum Reach {
    /** The table is missing, and may yet be made. */
    NONE,
    THIS_SEARCH_PATH,
    ALL
  }

  /** Throws if the table fails. */
  interface Check {
    Reach run() throws SQLException;
  }

  /** Without a search path, it tells whether one has to be asked for. */
  private record Id(TableName table, @Nullable String searchPath) {}

  private final Map<Id, Reach> passed = new ConcurrentHashMap<>();

  /** Runs the check unless an earlier pass holds, and returns whether it holds for all calls. */
  boolean require(
      TableName table, MappedStatement statement, SessionConnection connection, Check check)
      throws SQLException {
    Id anywhere = new Id(table, null);
    Reach known = passed.get(anywhere);
    if (known == Reach.ALL
        || (known != null && passed.containsKey(new Id(table, connection.searchPath(statement))))) {
      return known == Reach.ALL;
    }
    Reach reach = check.run();
    if (passed.size() >= MAX_ENTRIES) {
      passed.clear();
    }
    if (reach == Reach.THIS_SEARCH_PATH) {
      passed.put(new Id(table, connection.searchPath(statement)), reach);
    }
    if (reach != Reach.NONE) {
      passed.put(anywhere, reach);
    }
    return reach == Reach.ALL;
  }
}
