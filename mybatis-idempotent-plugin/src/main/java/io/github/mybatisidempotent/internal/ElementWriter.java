package io.github.mybatisidempotent.internal;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.internal.bulk.RecordingExecutor;
import io.github.mybatisidempotent.internal.bulk.Row;
import io.github.mybatisidempotent.internal.bulk.RowSender;
import io.github.mybatisidempotent.internal.bulk.Savepoints;
import io.github.mybatisidempotent.internal.dedup.Key;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.IdentityHashMap;
import java.util.List;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.session.Configuration;

/**
 * Writes elements in order, and checks each one's count. Each goes through MyBatis and the other
 * plugins by itself; what they would send is recorded, and sent in runs of equal SQL.
 */
final class ElementWriter {
  private final SessionTransaction transaction;
  private final Link link;
  private final boolean ownsTransaction;
  private final RecordingExecutor recorder;
  private final Executor executor;
  private final RowSender sender;
  private final Conflicts conflicts;

  private final List<Call> calls = new ArrayList<>();
  private final BitSet stale = new BitSet();
  private final List<Element> waiting = new ArrayList<>();

  /** For each object that carries a version, the latest element that used it. */
  private final IdentityHashMap<Object, Element> latestSave = new IdentityHashMap<>();

  private long total;

  ElementWriter(
      SessionTransaction transaction, Plan plan, Savepoints savepoints, boolean ownsTransaction) {
    this.transaction = transaction;
    this.link = transaction.link;
    this.ownsTransaction = ownsTransaction;
    Configuration configuration = link.guards.configuration;
    recorder = new RecordingExecutor(configuration, link.transaction, this::sendWaiting);
    // The plugins outside us have had their turn, with the whole collection.
    Object chain = recorder;
    for (Interceptor plugin : configuration.getInterceptors()) {
      if (plugin instanceof ExecutorPlugin) {
        break;
      }
      chain = plugin.plugin(chain);
    }
    executor = (Executor) chain;
    if (configuration.getInterceptors().size() > 1) {
      savepoints.touch(); // Another plugin may write too.
    }
    sender = new RowSender(new LinkedDatabase(link, plan), savepoints);
    conflicts = new Conflicts(transaction);
  }

  /** The calls that were made, in order. */
  List<Call> calls() {
    return calls;
  }

  /** Returns the sum of the row counts, or throws if any element is stale. */
  int write(List<Element> elements) throws SQLException {
    Call first = elements.get(0).call();
    // ShardingSphere cannot route a folded statement, nor roll every shard back to a run's start.
    boolean defer =
        elements.size() > 1 && link.router() == null && recorder.canDefer(first.statement);
    DerivedStatement derived = derive(first, defer);
    try {
      for (Element element : elements) {
        DerivedStatement.Sender next =
            ShardCheck.around(transaction, element.call().key, executor::update);
        add(afterEarlierSave(element), derived, next, defer);
      }
      sendWaiting();
    } catch (SQLException e) {
      if (ownsTransaction
          || !first.checksVersion()
          || !link.dialect().isSnapshotConflict(e, link.connection())) {
        throw e;
      }
      throw snapshotConflict(elements, e);
    } finally {
      sender.close();
    }
    if (!conflicts.isEmpty()) {
      throw conflicts.toException(null);
    }
    return (int) Math.min(total, Integer.MAX_VALUE);
  }

  /** Runs a statement that has its own loop over the elements. */
  int writeInOne(Call loop, List<Element> elements) throws SQLException {
    List<Key> keys = elements.stream().map(Element::key).toList();
    int rows =
        derive(loop, false).send(loop, ShardCheck.aroundAll(transaction, keys, executor::update));
    if (loop.rendered == null) {
      throw Conflicts.unknownCount(loop, rows);
    }
    elements.forEach(element -> calls.add(element.call()));
    return rows;
  }

  /** Takes back the raises made for an object that came twice, and those of other plugins. */
  void restoreVersions() {
    for (int i = calls.size() - 1; i >= 0; i--) {
      calls.get(i).restoreVersion();
    }
  }

  private static DerivedStatement derive(Call call, boolean defer) {
    return defer
        ? DerivedStatement.forBatches(call.statement, false)
        : DerivedStatement.forSingleCalls(call.statement, false);
  }

  private void add(
      Element element, DerivedStatement derived, DerivedStatement.Sender next, boolean defer)
      throws SQLException {
    Call call = element.call();
    calls.add(call);
    if (defer) {
      recorder.defer(call.statement);
    }
    int reported = derived.send(call, next);
    element.arguments().rendered();
    if (call.rendered == null) {
      throw Conflicts.unknownCount(call, reported);
    }
    Row row = recorder.take();
    if (row == null) {
      sendWaiting();
      settle(element, call.rows(reported));
      return;
    }
    try {
      if (!sender.fits(row)) {
        sendWaiting();
      }
    } finally {
      sender.add(row);
    }
    waiting.add(element);
  }

  /** An object that comes again expects the version that its earlier write has given it. */
  private Element afterEarlierSave(Element element) throws SQLException {
    Call call = element.call();
    Object holder = call.version == null ? null : call.version.holder();
    Element earlier = holder == null ? null : latestSave.put(holder, element);
    if (earlier == null) {
      return element;
    }
    sendWaiting();
    if (!stale.get(earlier.index()) && earlier.call().raisesVersion()) {
      requireNonNull(earlier.call().version).raise();
    }
    Element again =
        new Element(
            element.index(),
            new Call(
                call.plan,
                call.statement,
                call.parameter,
                null,
                link.guards,
                link.dialect().syntax()));
    latestSave.put(holder, again);
    return again;
  }

  private void sendWaiting() throws SQLException {
    if (waiting.isEmpty()) {
      return;
    }
    int[] counts = sender.send(waiting.get(0).call().checksVersion());
    for (int i = 0; i < counts.length; i++) {
      settle(waiting.get(i), counts[i]);
    }
    waiting.clear();
  }

  private void settle(Element element, int rows) throws SQLException {
    Call call = element.call();
    if (call.checksVersion() && rows < 0) {
      throw Conflicts.unknownCount(call, rows);
    }
    if (call.checksVersion() && rows == 0) {
      stale.set(element.index());
      conflicts.add(element.index(), call, new Probe(call));
    }
    total += Math.max(0, rows);
    call.rendered = null;
  }

  /** The error does not say which element met it, and the snapshot hides the rows' versions. */
  private StaleVersionException snapshotConflict(List<Element> elements, SQLException cause)
      throws SQLException {
    Element suspect = waiting.isEmpty() ? elements.get(calls.size() - 1) : waiting.get(0);
    restoreVersions();
    transaction.abandon(cause);
    Conflicts changed = new Conflicts(transaction);
    for (Element element : elements) {
      changed.addIfChanged(element.index(), element.call(), probe(element));
      element.call().rendered = null;
    }
    if (changed.isEmpty()) {
      changed.add(suspect.index(), suspect.call(), probe(suspect));
    }
    StaleVersionException exception = changed.toException(cause);
    transaction.lost(exception);
    return exception;
  }

  private static Probe probe(Element element) {
    element.call().render(element.arguments());
    return new Probe(element.call());
  }
}
