package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.internal.mybatis.DerivedStatement;
import io.github.mybatisidempotent.internal.shard.ShardCheck;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.write.Call;
import io.github.mybatisidempotent.internal.write.Plan;
import io.github.mybatisidempotent.internal.write.Request;
import java.sql.SQLException;
import java.util.List;
import org.apache.ibatis.executor.Executor;
import org.jspecify.annotations.Nullable;

/** Sends the user's own multi-row statement, for the new elements only. */
final class LoopWriter extends BulkWriter {
  private @Nullable Call loop;

  LoopWriter(Request request, EachRule rule) {
    super(request, rule);
  }

  @Override
  protected int send(List<Call> calls, Atomic attempt) throws SQLException {
    if (loop != null) {
      loop.prepareForRetry();
    }
    Object kept =
        rule.withOnly(
            request.parameter(), calls.stream().map(call -> arguments(call).element).toList());
    loop =
        new Call(
            request.with(new Plan(plan.name, plan.version, null), request.statement(), kept), 0);
    Executor executor = request.session().simpleExecutor();
    int rows =
        loop.send(
            new DerivedStatement(loop.statement, false, false),
            ShardCheck.around(transaction, Call.keysOf(calls), executor::update));
    loop.requireRendered(rows);
    calls.forEach(call -> call.counted(1));
    return rows;
  }
}
