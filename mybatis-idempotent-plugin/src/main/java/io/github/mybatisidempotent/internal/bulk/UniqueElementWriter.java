package io.github.mybatisidempotent.internal.bulk;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.DuplicateRequestException.Duplicate;
import io.github.mybatisidempotent.internal.mapper.KeyProperties;
import io.github.mybatisidempotent.internal.mybatis.BoundValues;
import io.github.mybatisidempotent.internal.mybatis.RenderedStatement;
import io.github.mybatisidempotent.internal.mybatis.StatementIds;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.unique.EncryptedKey;
import io.github.mybatisidempotent.internal.unique.UniqueList;
import io.github.mybatisidempotent.internal.unique.UniqueRule;
import io.github.mybatisidempotent.internal.write.Call;
import io.github.mybatisidempotent.internal.write.Request;
import io.github.mybatisidempotent.internal.write.Sending;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.executor.SimpleExecutor;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.session.ResultHandler;
import org.apache.ibatis.session.RowBounds;
import org.jspecify.annotations.Nullable;

/** {@code @Each} with {@code @UniqueInsert}: takes each element through the plugins to its list. */
final class UniqueElementWriter extends ElementWriter {
  private final UniqueRule unique;
  private final List<Duplicate> duplicates = new ArrayList<>();
  private @Nullable EncryptedKey keyOfLead;

  /**
   * The first element's values before the handlers' plugins, which a second attempt passes again.
   */
  private @Nullable RenderedStatement leadAsArrived;

  UniqueElementWriter(Request request, EachRule rule, UniqueRule unique) {
    super(request, rule);
    this.unique = unique;
  }

  @Override
  protected Request lead(List<Call> calls) {
    keyOfLead = new EncryptedKey(calls.get(0).request);
    return super.lead(calls);
  }

  @Override
  protected void prepare(Request arrived, List<Call> calls) throws SQLException {
    UniqueList.requireSupport(connection, plan);
    super.prepare(arrived, calls);
    if (!connection.shared.plugins.others().isEmpty()
        && KeyProperties.selectKey(arrived.statement()) == null) {
      leadAsArrived =
          new RenderedStatement(arrived.statement(), arrived.render(arrived.parameter()))
              .keepValues();
    }
  }

  @Override
  protected List<Call> startOver(List<Call> calls) throws SQLException {
    duplicates.clear();
    List<Call> again = super.startOver(calls);
    if (leadAsArrived != null) {
      leadAsArrived.restoreArguments();
    }
    if (BoundValues.hasStream(again.get(0).statement(), again.get(0).request.parameter())) {
      throw plan.refusal(Sending.STREAMS_READ);
    }
    return again;
  }

  @Override
  void write(List<Call> calls, Atomic attempt) throws SQLException {
    UniqueList list =
        new UniqueList(
            unique,
            attempt,
            RecordingExecutor.canDefer(configuration, calls.get(0).statement()),
            duplicates);
    ListExecutor beneath = new ListExecutor(list);
    Executor plugins = connection.shared.plugins.around(beneath);
    for (Call call : calls) {
      Executor executor = call.index() == 0 ? beneath : plugins;
      int unused =
          pass(
              call,
              null,
              attempt,
              () -> {
                beneath.call = call;
                beneath.key = call.index() == 0 ? keyOfLead : new EncryptedKey(call.request);
                return executor.update(call.statement(), call.request.parameter());
              });
      if (beneath.key != null) {
        throw plan.refusal(
            "Another plugin answered in the place of the database for the element at index "
                + call.index()
                + ", so it was not protected. Have that plugin leave this method alone.");
      }
    }
    list.flush();
    if (!hasMore()) {
      list.throwIfDuplicates(plan);
    }
  }

  /** Gives the elements to the list, and sends what waits there before any other statement. */
  private final class ListExecutor extends SimpleExecutor {
    private final UniqueList list;
    @Nullable Call call;

    /** Null once the element has arrived. */
    @Nullable EncryptedKey key;

    /** It shares the session's transaction, and so is never closed. */
    ListExecutor(UniqueList list) {
      super(UniqueElementWriter.this.configuration, connection.transaction);
      this.list = list;
    }

    @Override
    public int doUpdate(MappedStatement statement, Object parameter) throws SQLException {
      Call own = requireNonNull(call);
      if (!StatementIds.isOrCopies(statement, own.statement().getId(), configuration)) {
        list.flush();
        return super.doUpdate(statement, parameter);
      }
      EncryptedKey passed = key;
      if (passed == null) {
        throw plan.refusal(
            "Another plugin sent an element's statement a second time. Have that plugin leave this method alone.");
      }
      key = null;
      return list.add(own, request.with(plan, statement, parameter), passed);
    }

    @Override
    @SuppressWarnings("rawtypes") // Executor declares ResultHandler raw.
    public <E> List<E> doQuery(
        MappedStatement statement,
        Object parameter,
        RowBounds bounds,
        ResultHandler handler,
        BoundSql sql)
        throws SQLException {
      list.flush();
      return super.doQuery(statement, parameter, bounds, handler, sql);
    }
  }
}
