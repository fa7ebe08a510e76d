package io.github.mybatisidempotent.internal.transaction;

import java.sql.SQLException;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/** The search path of statements that run together, as a batch's do. It is asked for only once. */
public final class SearchPath {
  private @Nullable String known;

  public String get(MappedStatement statement, SessionConnection connection) throws SQLException {
    if (known == null) {
      known = connection.searchPath(statement);
    }
    return known;
  }
}
