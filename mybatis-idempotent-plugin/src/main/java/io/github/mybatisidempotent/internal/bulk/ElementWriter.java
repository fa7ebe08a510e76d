package io.github.mybatisidempotent.internal.bulk;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.mybatis.DerivedStatement;
import io.github.mybatisidempotent.internal.mybatis.PluginChain;
import io.github.mybatisidempotent.internal.shard.ShardCheck;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.version.VersionedCall;
import io.github.mybatisidempotent.internal.write.Call;
import io.github.mybatisidempotent.internal.write.Request;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.MappedStatement;

/**
 * Writes elements in order. Each goes through MyBatis and the other plugins by itself; what they
 * would send is recorded, and sent in groups of equal SQL.
 */
final class ElementWriter extends BulkWriter {
  /** The calls whose statements are recorded and not yet sent. */
  private final List<Call> waiting = new ArrayList<>();

  ElementWriter(Request request, EachRule rule) {
    super(request, rule);
  }

  @Override
  protected int send(List<Call> calls, Atomic attempt) throws SQLException {
    waiting.clear();

    // Another plugin may write too.
    if (plan.dedup != null || configuration.getInterceptors().size() > 1) {
      attempt.savepoints().touch();
    }
    try (RowSender sender = new RowSender(connection, plan, attempt.savepoints())) {
      record(calls, sender);
      sendWaiting(sender);
    }
    return (int) Math.min(calls.stream().mapToLong(Call::rowsWritten).sum(), Integer.MAX_VALUE);
  }

  private void record(List<Call> calls, RowSender sender) throws SQLException {
    RecordingExecutor recorder =
        new RecordingExecutor(configuration, connection.transaction, () -> sendWaiting(sender));
    Executor executor = PluginChain.inside(configuration, recorder);
    MappedStatement statement = calls.get(0).statement;
    // A routing layer cannot route a folded statement, nor roll every shard back to a run's start.
    boolean defer =
        calls.size() > 1 && connection.routing() == null && recorder.canDefer(statement);
    DerivedStatement derived = new DerivedStatement(statement, false, defer);
    IdentityHashMap<Object, Call> latestSave = new IdentityHashMap<>();
    for (Call call : calls) {
      VersionedCall version = call.version;
      Call earlier =
          version == null || version.holder() == null
              ? null
              : latestSave.put(version.holder(), call);
      if (version != null && earlier != null) {
        sendWaiting(sender);
        version.follow(requireNonNull(earlier.version), !earlier.missed());
      }
      if (defer) {
        recorder.defer(statement);
      }
      int reported =
          call.send(
              derived,
              ShardCheck.around(transaction, Call.keysOf(List.of(call)), executor::update));
      arguments(call).rendered();
      call.requireRendered(reported);
      RecordedStatement row = recorder.take();
      if (row == null) {
        sendWaiting(sender);
        call.counted(reported);
        continue;
      }
      try {
        if (!sender.group.fits(row)) {
          sendWaiting(sender);
        }
      } finally {
        sender.group.add(row);
      }
      waiting.add(call);
    }
  }

  private void sendWaiting(RowSender sender) throws SQLException {
    int[] counts = waiting.isEmpty() ? new int[0] : sender.send(plan.checksVersion());
    for (int i = 0; i < counts.length; i++) {
      waiting.get(i).counted(counts[i]);
    }
    waiting.clear();
  }
}
