package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.internal.mapper.KeyProperties;
import io.github.mybatisidempotent.internal.mybatis.BoundValues;
import io.github.mybatisidempotent.internal.mybatis.DerivedStatement;
import io.github.mybatisidempotent.internal.sql.InsertSql;
import io.github.mybatisidempotent.internal.sql.UnsafeSqlException;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.write.Call;
import io.github.mybatisidempotent.internal.write.Plan;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.executor.keygen.Jdbc3KeyGenerator;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.ParameterMapping;
import org.apache.ibatis.mapping.SqlSource;
import org.jspecify.annotations.Nullable;

/**
 * Gives each element of a hand-written multi-row INSERT its id, also on a server that reports only
 * the first. Where it cannot be known whose an id is, MyBatis would give elements those of other
 * rows.
 */
final class LoopKeys extends Jdbc3KeyGenerator implements SqlSource {
  private final MappedStatement original;
  private final List<GeneratedKeys.Target> targets;
  private final SessionConnection connection;
  private final Plan plan;

  /** Known once it is rendered. */
  private String sql = "";

  private boolean bindsKey;

  private LoopKeys(
      MappedStatement original,
      List<GeneratedKeys.Target> targets,
      SessionConnection connection,
      Plan plan) {
    this.original = original;
    this.targets = targets;
    this.connection = connection;
    this.plan = plan;
  }

  /** Returns the statement to send for these elements. */
  static MappedStatement around(
      MappedStatement statement, List<Call> calls, SessionConnection connection, Plan plan)
      throws SQLException {
    if (calls.size() < 2
        || !(statement.getKeyGenerator() instanceof Jdbc3KeyGenerator)
        || KeyProperties.of(statement).size() != 1
        || connection.routing() != null) {
      return statement;
    }
    List<GeneratedKeys.Target> targets =
        calls.stream()
            .map(call -> new GeneratedKeys.Target(call.statement(), call.request.parameter()))
            .toList();
    LoopKeys keys = new LoopKeys(statement, targets, connection, plan);
    return DerivedStatement.copy(statement, keys, builder -> builder.keyGenerator(keys));
  }

  @Override
  public BoundSql getBoundSql(@Nullable Object parameter) {
    BoundSql bound = original.getBoundSql(parameter);
    String path = targets.get(0).property();
    String inElement = path.substring(path.indexOf('.'));
    sql = bound.getSql();
    bindsKey =
        bound.getParameterMappings().stream()
            .map(ParameterMapping::getProperty)
            .filter(
                each ->
                    each.endsWith(inElement)
                        && each.indexOf('.') == each.length() - inElement.length())
            .anyMatch(
                each -> BoundValues.isOfLoopElement(original.getConfiguration(), bound, each));
    return bound;
  }

  @Override
  public void processAfter(
      Executor executor, MappedStatement statement, Statement executed, Object parameter) {
    long given = bindsKey ? targets.stream().filter(GeneratedKeys.Target::hasKey).count() : 0;
    try {
      boolean counted = connection.dialect().bulk().insertsRowsLoosely();
      if (given == targets.size() && (counted || executed.getUpdateCount() != given)) {
        return;
      }
      if (executed.getUpdateCount() != targets.size()
          || (counted && (given > 0 || !isPlainInsert()))) {
        throw plan.refusal(
            "It cannot be known which generated id is whose, since it is no plain INSERT of one row for each element,"
                + " or only some rows have an id of their own. Write the SQL for one element, and use @Each.");
      }
      if (counted) {
        GeneratedKeys.count(executed, targets, connection);
      } else {
        super.processAfter(executor, statement, executed, parameter);
      }
    } catch (SQLException e) {
      throw new PersistenceException("Could not read the generated keys of " + plan.name, e);
    }
  }

  private boolean isPlainInsert() throws SQLException {
    try {
      return InsertSql.read(sql, connection.dialect().syntax()).rows().size() == targets.size();
    } catch (UnsafeSqlException e) {
      return false;
    }
  }
}
