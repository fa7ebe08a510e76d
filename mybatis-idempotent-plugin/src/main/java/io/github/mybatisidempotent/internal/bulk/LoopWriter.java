package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.internal.mybatis.DerivedStatement;
import io.github.mybatisidempotent.internal.shard.ShardCheck;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.write.Call;
import io.github.mybatisidempotent.internal.write.Request;
import java.sql.SQLException;
import java.util.List;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/** Sends the user's own multi-row statement, for the new elements only. */
final class LoopWriter extends BulkWriter {
  /** The call as the other plugins have left it. */
  private Request arrived;

  private int elements;
  private @Nullable Call loop;

  LoopWriter(Request request, EachRule rule) {
    super(request, rule, Integer.MAX_VALUE);
    arrived = request;
  }

  @Override
  protected void prepare(Request arrived, List<Call> calls) throws SQLException {
    super.prepare(arrived, calls);
    this.arrived = arrived;
    elements = calls.size();
  }

  @Override
  protected List<Call> startOver(List<Call> calls) throws SQLException {
    for (int i = 0; i < elements; i++) {
      watchKeyOf(i);
    }
    return super.startOver(calls);
  }

  @Override
  protected int send(List<Call> calls, Atomic attempt) throws SQLException {
    if (loop != null) {
      loop.prepareForRetry();
    }
    Executor executor = request.session().simpleExecutor();
    MappedStatement statement = arrived.statement();
    Object parameter = arrived.parameter();
    if (calls.size() < elements) {
      // A plugin's copy of the statement may hold the SQL for all elements, so it has to make
      // another.
      boolean copied = statement != request.statement();
      parameter =
          rule.withOnly(
              request.statement(), parameter, calls.stream().map(Call::index).toList(), elements);
      statement = request.statement();
      executor = copied ? connection.shared.plugins.around(executor) : executor;
    }
    statement = LoopKeys.around(statement, calls, connection, plan);
    loop = new Call(request.with(plan.withoutKey(), statement, parameter), 0);
    int rows =
        loop.sending(attempt)
            .run(
                new DerivedStatement(statement, false, false),
                executor,
                ShardCheck.around(transaction, Call.keysOf(calls), executor::update));
    Call all = loop;
    if (all.missedSomeOf(calls.size())) {
      throw plan.refusal(
          "Its <foreach> found fewer rows than it has elements, and the count cannot show which of them missed,"
              + " so their resends would be told that they were applied. Nothing was written."
              + " Write the SQL for one element and mark the parameter @Each, or use onDuplicate = SKIP.");
    }
    calls.forEach(call -> call.countedAsPartOf(all));
    return rows;
  }
}
