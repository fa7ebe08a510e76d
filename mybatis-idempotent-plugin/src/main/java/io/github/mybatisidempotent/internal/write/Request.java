package io.github.mybatisidempotent.internal.write;

import io.github.mybatisidempotent.internal.mybatis.FlexSql;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlCommandType;
import org.apache.ibatis.session.RowBounds;
import org.jspecify.annotations.Nullable;

/**
 * What the executor was asked to run.
 *
 * @param given the SQL, if a plugin outside us has already rendered it
 * @param returned takes the rows of a write with RETURNING that is mapped as a select; else null
 */
public record Request(
    GuardedSession session,
    Plan plan,
    MappedStatement statement,
    @Nullable Object parameter,
    @Nullable BoundSql given,
    @Nullable List<Object> returned) {
  public Request {
    if (statement.getSqlSource() instanceof FlexSql flex) {
      flex.nameArguments(parameter); // Flex's key generators run before the SQL is rendered.
    }
  }

  /** A request for a part of this one's work. */
  public Request with(Plan plan, MappedStatement statement, @Nullable Object parameter) {
    return new Request(session, plan, statement, parameter, null, null);
  }

  /** The properties in which an earlier call may have put the version of a new row. */
  public Set<String> startingVersions() {
    return statement.getSqlCommandType() == SqlCommandType.INSERT
        ? session.tables().properties
        : Set.of();
  }

  /** The user's own SQL for these arguments. */
  public BoundSql render(@Nullable Object arguments) {
    return given != null ? given : statement.getBoundSql(arguments);
  }

  /** Passes a statement to an executor in the way that the request came, and counts its rows. */
  public int send(Executor executor, MappedStatement derived, @Nullable Object arguments)
      throws SQLException {
    if (returned == null) {
      return executor.update(derived, arguments);
    }
    List<Object> rows =
        executor.query(derived, arguments, RowBounds.DEFAULT, Executor.NO_RESULT_HANDLER);
    returned.addAll(rows);
    return rows.size();
  }

  /** Call when what was sent has been rolled back. */
  public void forgetReturned() {
    if (returned != null) {
      returned.clear();
    }
  }
}
