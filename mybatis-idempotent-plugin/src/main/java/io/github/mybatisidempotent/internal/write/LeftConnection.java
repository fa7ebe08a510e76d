package io.github.mybatisidempotent.internal.write;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.jdbc.JdbcCall;
import io.github.mybatisidempotent.internal.mapper.KeyProperties;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.sql.ConnectionState;
import io.github.mybatisidempotent.internal.sql.Syntax;
import java.sql.SQLException;
import java.sql.Statement;
import org.apache.ibatis.executor.keygen.SelectKeyGenerator;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/**
 * Says that a session has written on a connection that it no longer has. Its later statements must
 * not ask about that write, since another caller's would answer.
 *
 * @param method the name of the method that wrote
 */
public record LeftConnection(String method, Syntax syntax) {
  /**
   * Checks a statement that is about to run. A selectKey that runs after it asks about that one.
   */
  public void check(MappedStatement statement, @Nullable Object parameter) {
    checkRendered(statement, parameter);
    MappedStatement selectKey = KeyProperties.selectKey(statement);
    if (selectKey != null
        && statement.getKeyGenerator() instanceof SelectKeyGenerator
        && MyBatisInternals.selectsFirst(statement.getKeyGenerator())) {
      checkRendered(selectKey, parameter);
    }
  }

  private void checkRendered(MappedStatement statement, @Nullable Object parameter) {
    String sql;
    try {
      sql = statement.getBoundSql(parameter).getSql();
    } catch (RuntimeException needsItsElementOrKey) {
      return; // Sending checks an annotated statement again when it is rendered.
    }
    check(statement.getId(), sql);
  }

  void check(String asker, String sql) {
    if (ConnectionState.isReadBy(sql, syntax)) {
      throw new InvalidGuardException(
          asker
              + ": It reads the last id, the last count or a variable of its connection, but this session has called "
              + method
              + ", which has @GroupCommit and so wrote on another connection."
              + " Take the id from keyProperty, make both calls in a transaction, or give that call a session of its own.");
    }
  }

  /** Checks a call on the session's connection or on one of its statements, and makes it. */
  @Nullable Object pass(JdbcCall call, Object target) throws SQLException {
    String name = call.method.getName();
    if ((name.startsWith("prepare") || name.startsWith("execute") || name.equals("addBatch"))
        && call.arguments.length > 0
        && call.arguments[0] instanceof String sql) {
      check("SqlSession.getConnection", sql);
    }
    Object result = call.on(target);
    return name.equals("createStatement") && result != null
        ? JdbcCall.proxy(
            Statement.class,
            (proxy, called, arguments) ->
                called.getName().equals("equals")
                    ? (Object) (proxy == arguments[0])
                    : pass(new JdbcCall(called, arguments), result))
        : result;
  }
}
