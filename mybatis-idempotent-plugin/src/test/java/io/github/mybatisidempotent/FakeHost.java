package io.github.mybatisidempotent;

import io.github.mybatisidempotent.internal.Guards;
import io.github.mybatisidempotent.internal.Host;
import java.util.ArrayList;
import java.util.List;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.transaction.Transaction;

/** A framework whose answers a test sets, and which keeps what the plugin tells it. */
final class FakeHost implements Host {
  final List<Event> events = new ArrayList<>();
  final List<Listener> listeners = new ArrayList<>();
  boolean joins;
  boolean holds;
  boolean ended;
  Runnable onRetry = () -> {};

  FakeHost(SqlSessionFactory factory) {
    Guards.of(factory.getConfiguration()).useHost(this);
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
