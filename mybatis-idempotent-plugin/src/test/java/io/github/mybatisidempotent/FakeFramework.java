package io.github.mybatisidempotent;

import io.github.mybatisidempotent.internal.plugin.Plans;
import io.github.mybatisidempotent.internal.transaction.Framework;
import java.util.ArrayList;
import java.util.List;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.transaction.Transaction;

/** A framework whose answers a test sets, and which keeps what the plugin tells it. */
final class FakeFramework implements Framework {
  final List<Event> events = new ArrayList<>();
  final List<Listener> listeners = new ArrayList<>();
  boolean joins;
  boolean holds;
  boolean ended;
  Runnable onRetry = () -> {};

  FakeFramework(SqlSessionFactory factory) {
    Plans.of(factory.getConfiguration()).shared.useFramework(this);
  }

  @Override
  public boolean join(Transaction transaction, Listener listener) {
    if (joins) {
      listeners.add(listener);
    }
    return joins;
  }

  @Override
  public boolean holds(Transaction transaction) {
    return holds;
  }

  @Override
  public boolean hasEnded(Transaction transaction) {
    return ended;
  }

  @Override
  public void count(Event event, String statement, long amount) {
    events.add(event);
    if (event == Event.RETRY) {
      onRetry.run();
    }
  }
}
