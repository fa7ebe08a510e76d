package io.github.mybatisidempotent.internal.bulk;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.mybatis.DerivedStatement;
import io.github.mybatisidempotent.internal.shard.ShardCheck;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.version.VersionedCall;
import io.github.mybatisidempotent.internal.write.Call;
import io.github.mybatisidempotent.internal.write.Request;
import io.github.mybatisidempotent.internal.write.Sending;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/**
 * Writes elements in order. Each goes through MyBatis and the other plugins by itself; what they
 * would send is recorded, and sent in groups of equal SQL.
 */
final class ElementWriter extends BulkWriter {
  /** The calls whose statements are recorded and not yet sent. */
  private final List<Call> waiting = new ArrayList<>();

  private @Nullable Call lead;
  private MappedStatement statement;
  private int total;

  ElementWriter(Request request, EachRule rule) {
    super(request, rule);
    statement = request.statement();
  }

  /**
   * The first element passes the plugins before the write opens, and the others within its pass.
   */
  @Override
  protected Request lead(List<Call> calls) {
    return calls.get(0).request;
  }

  @Override
  protected void prepare(Request arrived, List<Call> calls) throws SQLException {
    super.prepare(arrived, calls);
    lead = calls.get(0);
    statement = lead.statement();
    lead.request = arrived;
  }

  @Override
  protected int result(int answer) {
    return total;
  }

  @Override
  protected int send(List<Call> calls, Atomic attempt) throws SQLException {
    waiting.clear();

    // Another plugin may write too.
    if (plan.dedup != null || !connection.shared.plugins.others().isEmpty()) {
      attempt.savepoints().touch();
    }
    try (RowSender sender = new RowSender(connection, attempt.savepoints())) {
      record(calls, sender, attempt);
      sendWaiting(sender);
    }
    total = (int) Math.min(calls.stream().mapToLong(Call::rowsWritten).sum(), Integer.MAX_VALUE);
    return requireNonNull(lead).rowsWritten();
  }

  private void record(List<Call> calls, RowSender sender, Atomic attempt) throws SQLException {
    RecordingExecutor recorder =
        new RecordingExecutor(configuration, connection.transaction, () -> sendWaiting(sender));
    Executor plugins = connection.shared.plugins.around(recorder);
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
      Executor executor = call == lead ? recorder : plugins;
      DerivedStatement own =
          call.statement() == statement
              ? derived
              : new DerivedStatement(call.statement(), false, defer);
      DerivedStatement.Sender next =
          ShardCheck.around(transaction, Call.keysOf(List.of(call)), executor::update);
      Sending sending = call.sending(attempt);
      if (!defer) {
        call.counted(sending.run(own, recorder, next));
        continue;
      }
      recorder.defer(call.statement());
      int reported = sending.record(own, next);
      if (call.request.parameter() instanceof ElementArguments arguments) {
        arguments.rendered();
      }
      RecordedStatement row = recorder.take();
      if (row == null) {
        sendWaiting(sender);
        call.counted(reported);
        continue;
      }
      boolean several = sending.verify(row.bound());
      if (several) {
        sendWaiting(sender);
        if (!sending.lockRows()) {
          row.close();
          call.counted(0);
          continue;
        }
      }
      try {
        if (!sender.group.fits(row)) {
          sendWaiting(sender);
        }
      } finally {
        sender.group.add(row);
      }
      waiting.add(call);
      if (several) {
        sendWaiting(sender);
      }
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
