package io.github.mybatisidempotent.internal.version;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.jdbc.BoundStatement;
import io.github.mybatisidempotent.internal.mybatis.RenderedStatement;
import io.github.mybatisidempotent.internal.sql.UnsafeSqlException;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.SQLException;
import java.util.List;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/**
 * Which row a guarded call's arguments pick at one moment. It takes no connection until it is
 * asked.
 */
public final class RowPicked {
  private final VersionRule rule;
  private final MappedStatement statement;
  private @Nullable BoundSql bound;
  private @Nullable BoundStatement values;

  public RowPicked(VersionRule rule, MappedStatement statement, @Nullable Object parameter) {
    this.rule = rule;
    this.statement = statement;
    try {
      bound = statement.getBoundSql(parameter);
      values = new RenderedStatement(statement, bound).keepValues();
    } catch (RuntimeException needsAPluginOrASelectKeyFirst) {
      // Then no row is known. If the SQL is really at fault, the write will say so.
    }
  }

  public boolean isOneRow(SessionConnection connection) throws SQLException {
    return identity(connection) != null;
  }

  public boolean isSameAs(RowPicked other, SessionConnection connection) throws SQLException {
    List<@Nullable Object> own = identity(connection);
    return own != null && own.equals(other.identity(connection));
  }

  /** The table, and the values of the unique key. Null if no key picks the row. */
  private @Nullable List<@Nullable Object> identity(SessionConnection connection)
      throws SQLException {
    if (bound == null || values == null) {
      return null;
    }
    GuardedSql guarded;
    GuardedSql.Facts facts;
    try {
      guarded =
          rule.splice(statement, bound, connection.dialect().syntax(), connection.shared).guarded();
      facts = guarded.facts(connection.database(), connection, statement);
    } catch (UnsafeSqlException | InvalidGuardException refusedByTheWrite) {
      return null;
    }
    if (!guarded.picksOneRow(facts, values, connection)) {
      return null;
    }
    return facts.identity(values);
  }
}
