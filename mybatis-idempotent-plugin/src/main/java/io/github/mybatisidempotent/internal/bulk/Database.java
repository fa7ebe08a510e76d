package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.Dialect;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import java.sql.Connection;
import java.sql.SQLException;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/** The session's database, and what its configuration has cached about it. */
public interface Database {
  Connection connection() throws SQLException;

  Dialect dialect() throws SQLException;

  InvalidGuardException refusal(String problem);

  RowSql read(String sql) throws SQLException;

  @Nullable TableShape shape(MappedStatement statement, String table) throws SQLException;
}
