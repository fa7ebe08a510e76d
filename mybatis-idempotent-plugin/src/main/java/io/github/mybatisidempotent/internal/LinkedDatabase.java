package io.github.mybatisidempotent.internal;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.bulk.Database;
import io.github.mybatisidempotent.internal.bulk.RowSql;
import io.github.mybatisidempotent.internal.dialect.Dialect;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.sql.Syntax;
import java.sql.Connection;
import java.sql.SQLException;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/** What bulk writes may see of a session's link. */
record LinkedDatabase(Link link, Plan plan) implements Database {
  @Override
  public Connection connection() throws SQLException {
    return link.connection();
  }

  @Override
  public Dialect dialect() throws SQLException {
    return link.dialect();
  }

  @Override
  public InvalidGuardException refusal(String problem) {
    return plan.refusal(problem);
  }

  @Override
  public RowSql read(String sql) throws SQLException {
    Syntax syntax = link.dialect().syntax();
    return link.guards.sqlCache.get(RowSql.class, syntax, sql, () -> new RowSql(sql, syntax));
  }

  @Override
  public @Nullable TableShape shape(MappedStatement statement, String table) throws SQLException {
    return link.guards.tableShapes.get(link, statement, table);
  }
}
