package io.github.mybatisidempotent.spring.internal.metrics;

import io.github.mybatisidempotent.internal.transaction.Framework;

/** Passes on what the plugin counts, once there is somewhere to send it. */
public final class Metrics {
  interface Sink {
    void add(Framework.Event event, String statement, long amount);
  }

  private volatile Sink sink = (event, statement, amount) -> {};

  Metrics() {}

  void sendTo(Sink sink) {
    this.sink = sink;
  }

  public void add(Framework.Event event, String statement, long amount) {
    sink.add(event, statement, amount);
  }
}
