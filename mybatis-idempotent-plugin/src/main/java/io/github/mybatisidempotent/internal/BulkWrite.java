package io.github.mybatisidempotent.internal;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.bulk.Savepoints;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/** Runs one call for all the elements of its collection, or for none. */
final class BulkWrite {
  private final SessionTransaction transaction;
  private final Link link;
  private final Plan plan;
  private final EachRule rule;
  private final MappedStatement statement;
  private final @Nullable Object parameter;
  private final List<Element> elements = new ArrayList<>();
  private final SavedProperties keyProperties;
  private final boolean ownsTransaction;
  private boolean attempted;

  /** Checks every element, before anything is sent. */
  BulkWrite(
      SessionTransaction transaction,
      Plan plan,
      EachRule rule,
      MappedStatement statement,
      @Nullable Object parameter,
      List<ElementArguments> split)
      throws SQLException {
    this.transaction = transaction;
    this.link = transaction.link;
    this.plan = plan;
    this.rule = rule;
    this.statement = statement;
    this.parameter = parameter;
    this.ownsTransaction = !transaction.isOpen();
    MappedStatement single = rule.forOneElement(statement);
    for (ElementArguments arguments : split) {
      try {
        Call call = new Call(plan, single, arguments, null, link.guards, link.dialect().syntax());
        elements.add(new Element(elements.size(), call));
      } catch (InvalidGuardException e) {
        throw new InvalidGuardException(
            e.getMessage() + " The element is at index " + elements.size() + ".", e.getCause());
      }
    }
    keyProperties = SavedProperties.ofElements(single, split);
  }

  int run() throws SQLException {
    try {
      return OwnTransaction.retrying(transaction, statement, this::attempt);
    } catch (Throwable e) {
      keyProperties.restore();
      throw e;
    }
  }

  private int attempt() throws SQLException {
    if (attempted) {
      keyProperties.restore();
      requireRepeatable();
    }
    attempted = true;
    SessionTransaction.Mark mark = transaction.mark();
    Savepoints savepoints =
        new Savepoints(link.connection(), link.dialect().syntax(), plan.name, ownsTransaction);
    try {
      int rows = claimAndWrite(savepoints);
      savepoints.keep();
      return rows;
    } catch (Throwable e) {
      if (!ownsTransaction) {
        undo(savepoints, mark, e);
      }
      throw e;
    }
  }

  private int claimAndWrite(Savepoints savepoints) throws SQLException {
    ElementKeys keys = null;
    List<Element> fresh = elements;
    if (plan.dedup != null) {
      savepoints.touch();
      keys = new ElementKeys(transaction, elements);
      fresh = keys.newElements();
    }
    if (fresh.isEmpty()) {
      return 0;
    }
    ElementWriter writer = new ElementWriter(transaction, plan, savepoints, ownsTransaction);
    try {
      int rows = rule.loops ? writer.writeInOne(loopOver(fresh), fresh) : writer.write(fresh);
      if (keys != null) {
        keys.shareGeneratedKeys(fresh);
      }
      writer.calls().forEach(transaction::applied);
      return rows;
    } catch (Throwable e) {
      writer.restoreVersions();
      throw e;
    }
  }

  /** The user's own multi-row statement, for the new elements only. */
  private Call loopOver(List<Element> fresh) throws SQLException {
    List<Object> kept = new ArrayList<>(fresh.size());
    fresh.forEach(element -> kept.add(element.arguments().element));
    return new Call(
        plan.withoutKey(),
        statement,
        fresh.size() == elements.size() ? parameter : rule.withOnly(parameter, kept),
        null,
        link.guards,
        link.dialect().syntax());
  }

  private void undo(Savepoints savepoints, SessionTransaction.Mark mark, Throwable failure) {
    transaction.failed(failure);
    if (transaction.isDoomed() && mark.doom() == null) {
      return; // The savepoint may have gone with the whole transaction, which cannot commit now.
    }
    try {
      savepoints.undo();
      transaction.rolledBackTo(mark);
    } catch (SQLException | RuntimeException e) {
      failure.addSuppressed(e);
      transaction.doom(failure);
    }
  }

  private void requireRepeatable() {
    if (rule.loops) {
      BoundValues.requireNoStream(plan, statement, parameter);
    } else {
      elements.forEach(each -> BoundValues.requireNoStream(plan, statement, each.arguments()));
    }
  }
}
