package io.github.mybatisidempotent.internal.bulk;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.mybatis.BoundValues;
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
class ElementWriter extends BulkWriter implements RowSender.Counts {
  /** A call takes a kilobyte or two. A multiple of a run's rows, so that no run is cut short. */
  private static final int CHUNK = 5000;

  /** The calls whose statements are recorded and not yet sent. */
  private final List<Call> waiting = new ArrayList<>();

  private @Nullable Call lead;
  private MappedStatement statement;

  /** Null if there is no other plugin. */
  private @Nullable PluginEdits edits;

  private int leadRows;
  private long total;

  /** The elements before this index have set out. */
  private int reached;

  ElementWriter(Request request, EachRule rule) {
    super(request, rule, CHUNK);
    statement = request.statement();
  }

  @Override
  protected List<Call> read() throws SQLException {
    return edits == null ? super.read() : edits.outsideLead(super::read);
  }

  /**
   * The first element passes the plugins before the write opens, and the others within its pass.
   */
  @Override
  protected Request lead(List<Call> calls) {
    Request first = calls.get(0).request;
    if (elements().size() > 1 && !connection.shared.plugins.others().isEmpty()) {
      edits =
          new PluginEdits(
              plan, rule.names(request.statement()), elements().element(0), first.parameter());
    }
    return first;
  }

  @Override
  protected void prepare(Request arrived, List<Call> calls) throws SQLException {
    super.prepare(arrived, calls);
    lead = calls.get(0);
    statement = lead.statement();
    lead.request = arrived;
    if (edits != null) {
      edits.leadArrived();
    }
  }

  /** The lead stays beneath the plugins. The others pass them again, as the caller gave them. */
  @Override
  protected List<Call> startOver(List<Call> calls) throws SQLException {
    Call first = requireNonNull(lead);
    first.prepareForRetry();
    if (edits != null) {
      edits.undoForRetry();
    }
    for (int i = 1; i < reached; i++) {
      if (BoundValues.hasStream(statement, elements().parameter(i))) {
        throw plan.refusal(Sending.STREAMS_READ);
      }
    }
    leadRows = 0;
    total = 0;
    rewind();
    List<Call> again = read();
    again.set(0, first);
    return again;
  }

  @Override
  protected int result(int answer) {
    return (int) Math.min(total, Integer.MAX_VALUE);
  }

  @Override
  protected int send(List<Call> calls, Atomic attempt) throws SQLException {
    waiting.clear();

    // Another plugin may write too.
    if (plan.dedup != null || !connection.shared.plugins.others().isEmpty()) {
      attempt.savepoints().touch();
    }
    write(calls, attempt);
    total += calls.stream().mapToLong(Call::rowsWritten).sum();
    if (calls.get(0) == lead) {
      leadRows = lead.rowsWritten();
    }
    return leadRows;
  }

  /** Gives each call its count. */
  void write(List<Call> calls, Atomic attempt) throws SQLException {
    try (RowSender sender = new RowSender(connection, attempt.savepoints(), needsMatches())) {
      record(calls, sender, attempt);
      sendWaiting(sender);
    }
  }

  private void record(List<Call> calls, RowSender sender, Atomic attempt) throws SQLException {
    RecordingExecutor recorder =
        new RecordingExecutor(configuration, connection.transaction, () -> sendWaiting(sender));
    Executor plugins = connection.shared.plugins.around(recorder);
    // A routing layer cannot route a folded statement, nor roll every shard back to a run's start.
    // Seata cannot read one, and mixes up the values of a statement that is run again.
    boolean defer =
        elements().size() > 1
            && connection.routing() == null
            && !connection.seata().readsSql
            && RecordingExecutor.canDefer(configuration, statement);
    DerivedStatement derived = new DerivedStatement(statement, false, defer);
    IdentityHashMap<Object, Call> latestSave = new IdentityHashMap<>();
    for (Call call : calls) {
      VersionedCall version = call.version;
      Call earlier =
          version == null || version.carried.holder() == null
              ? null
              : latestSave.put(version.carried.holder(), call);
      if (earlier != null) {
        sendWaiting(sender);
      }
      Executor executor = call == lead ? recorder : plugins;
      DerivedStatement own =
          call.statement() == statement
              ? derived
              : new DerivedStatement(call.statement(), false, defer);
      DerivedStatement.Sender next = ShardCheck.around(transaction, keysOf(call), executor::update);

      Sending sending = call.sending(attempt);
      if (!defer) {
        call.counted(pass(call, earlier, attempt, () -> sending.run(own, recorder, next)));
        continue;
      }
      recorder.defer(call.statement());
      int reported = pass(call, earlier, attempt, () -> sending.record(own, next));
      if (call.request.parameter() instanceof ElementArguments arguments) {
        arguments.rendered();
      }
      RecordedStatement row = recorder.take();
      if (row == null) {
        sendWaiting(sender);
        call.counted(call.matched(reported));
        continue;
      }
      enqueue(call, sending, row, sender);
    }
  }

  private List<Key> keysOf(Call call) {
    Key shared = sharedKey();
    return shared != null ? List.of(shared) : Call.keysOf(List.of(call));
  }

  /**
   * Takes an element through the other plugins.
   *
   * @param earlier the chunk's latest save of the same object, which has been sent
   */
  final int pass(Call call, @Nullable Call earlier, Atomic attempt, PluginEdits.Work<Integer> send)
      throws SQLException {
    reached = call.index() + 1;
    // The version that it shows meanwhile is no plugin's edit, so it is shown within the work.
    PluginEdits.Work<Integer> way =
        () -> {
          if (earlier != null) {
            requireNonNull(call.version)
                .carried
                .follow(requireNonNull(earlier.version).carried, !earlier.missed());
          }
          return send.run();
        };
    PluginEdits others = edits;
    if (others == null) {
      return way.run();
    }
    PluginEdits.Work<Integer> noted =
        attempt.ownsTransaction()
            ? () -> others.noting(elements().element(call.index()), call.request.parameter(), way)
            : way;
    return call == lead ? noted.run() : others.outsideLead(noted);
  }

  /** An element that may match several rows goes by itself, once they are locked and checked. */
  private void enqueue(Call call, Sending sending, RecordedStatement row, RowSender sender)
      throws SQLException {
    boolean several;
    boolean queued = false;
    try {
      several = sending.verify(row.bound());
      if (several || !sender.group.fits(row)) {
        sendWaiting(sender);
      }
      if (several && !sending.lockRows()) {
        call.counted(0);
        return;
      }
      sender.group.add(row);
      queued = true;
    } finally {
      if (!queued) {
        row.close();
      }
    }
    waiting.add(call);
    if (several) {
      sendWaiting(sender);
    }
  }

  private void sendWaiting(RowSender sender) throws SQLException {
    int[] counts =
        waiting.isEmpty() ? new int[0] : sender.send(plan.checksVersion() || needsMatches(), this);
    for (int i = 0; i < counts.length; i++) {
      waiting.get(i).counted(counts[i]);
    }
    waiting.clear();
  }

  @Override
  public int matched(int row, int count) throws SQLException {
    return waiting.get(row).matched(count);
  }

  /** A version check changes every row that it matches. */
  private boolean needsMatches() {
    return plan.marksEmptyWrites || (plan.rows != null && !plan.checksVersion());
  }
}
