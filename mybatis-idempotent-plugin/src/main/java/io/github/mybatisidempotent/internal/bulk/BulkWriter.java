package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.mapper.KeyProperties;
import io.github.mybatisidempotent.internal.transaction.Boundary;
import io.github.mybatisidempotent.internal.write.Call;
import io.github.mybatisidempotent.internal.write.Request;
import io.github.mybatisidempotent.internal.write.Writer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.session.Configuration;

/** A write with one call for each element of a collection, all or nothing. */
abstract class BulkWriter extends Writer {
  final EachRule rule;
  final Configuration configuration;
  private final KeyProperties generatedKeys;

  BulkWriter(Request request, EachRule rule) {
    super(request);
    this.rule = rule;
    configuration = rule.configuration;
    generatedKeys = new KeyProperties(request.statement());
  }

  @Override
  protected final List<Call> read() throws SQLException {
    List<ElementArguments> elements;
    try {
      elements = rule.split(request.parameter());
    } catch (InvalidGuardException e) {
      throw plan.refusal(e);
    }
    if (elements.isEmpty()) {
      return List.of();
    }
    // Before the versions are read, since the flush may raise them.
    request.session().flushIfBatching();
    MappedStatement single = rule.forOneElement(request.statement());
    List<Call> calls = new ArrayList<>(elements.size());
    for (ElementArguments arguments : elements) {
      try {
        calls.add(new Call(request.with(plan, single, arguments), calls.size()));
      } catch (InvalidGuardException e) {
        throw new InvalidGuardException(
            e.getMessage() + " The element is at index " + calls.size() + ".", e.getCause());
      }
      generatedKeys.save(arguments.element);
    }
    generatedKeys.save(request.parameter());
    return calls;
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
