package io.github.mybatisidempotent.spring.internal;

/** Passes on what the plugin counts, once there is somewhere to send it. */
final class Counts {
  interface Sink {
    void add(Host.Event event, String statement, long amount);
  }

  private volatile Sink sink = (event, statement, amount) -> {};

  void sendTo(Sink sink) {
    this.sink = sink;
  }

  void add(Host.Event event, String statement, long amount) {
    sink.add(event, statement, amount);
  }
}
