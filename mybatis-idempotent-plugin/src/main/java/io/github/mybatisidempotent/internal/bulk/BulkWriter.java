package io.github.mybatisidempotent.internal.bulk;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.transaction.Boundary;
import io.github.mybatisidempotent.internal.write.Call;
import io.github.mybatisidempotent.internal.write.Plan;
import io.github.mybatisidempotent.internal.write.Request;
import io.github.mybatisidempotent.internal.write.Writer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/** A write with one call for each element of a collection, all or nothing. */
abstract class BulkWriter extends Writer {
  final EachRule rule;
  final Configuration configuration;
  private final int chunk;
  private final KeyLog generatedKeys;
  private final ObjectWalk references;

  private @Nullable Elements elements;
  private @Nullable Key sharedKey;

  /** The plan of an element, which has no key if the call has one for all. */
  private Plan ofElement;

  /** The first element that has not been read. */
  private int next;

  /** {@code chunk} is the number of calls that are held at a time. */
  BulkWriter(Request request, EachRule rule, int chunk) {
    super(request);
    this.rule = rule;
    this.chunk = chunk;
    configuration = rule.configuration;
    generatedKeys = new KeyLog(request.statement());
    references = new ObjectWalk(rule.names(request.statement()), true);
    ofElement = plan;
  }

  @Override
  protected List<Call> read() throws SQLException {
    Elements all = elements == null ? start() : elements;
    generatedKeys.endChunk();
    generatedKeys.watch(request.parameter());
    MappedStatement single = rule.forOneElement(request.statement());
    int size = Math.min(chunk, all.size() - next);
    List<Call> calls = new ArrayList<>();
    UnwrittenObjects unwritten = new UnwrittenObjects(single, plan.version != null, references);
    for (; calls.size() < size; next++) {
      Object parameter = all.parameter(next);
      if (!rule.loops && !unwritten.admit(all.element(next), parameter)) {
        break;
      }
      try {
        calls.add(new Call(request.with(ofElement, single, parameter), next));
      } catch (InvalidGuardException e) {
        throw new InvalidGuardException(
            e.getMessage() + " The element is at index " + next + ".", e.getCause());
      }
      generatedKeys.watch(all.element(next));
    }
    return calls;
  }

  /** For a retry that does not read the element again. */
  final void watchKeyOf(int index) {
    generatedKeys.watch(elements().element(index));
  }

  private Elements start() throws SQLException {
    Elements all;
    try {
      all = rule.split(request.statement(), request.parameter());
      sharedKey = all.size() == 0 ? null : SharedKey.of(request, rule, all);
    } catch (InvalidGuardException e) {
      throw plan.refusal(e);
    }
    if (sharedKey != null) {
      ofElement = plan.withoutKey();
    }
    if (all.size() > 0) {
      // Before the versions are read, since the flush may raise them.
      request.session().flushIfBatching();
    }
    elements = all;
    return all;
  }

  @Override
  protected final boolean hasMore() {
    return next < elements().size();
  }

  final Elements elements() {
    return requireNonNull(elements);
  }

  /** Has {@link #read} begin again. */
  final void rewind() {
    next = 0;
  }

  @Override
  protected final @Nullable Key sharedKey() {
    return sharedKey;
  }

  @Override
  protected final void succeeded() {
    generatedKeys.restoreAtRollback(transaction);
  }

  @Override
  protected void prepare(Request arrived, List<Call> calls) throws SQLException {
    request.session().beforeWritingPastExecutor(request.statement(), plan.version != null);
  }

  @Override
  protected final Boundary boundary() {
    return Boundary.SAVEPOINT;
  }

  @Override
  protected final void restoreArguments() {
    generatedKeys.restore();
  }
}
