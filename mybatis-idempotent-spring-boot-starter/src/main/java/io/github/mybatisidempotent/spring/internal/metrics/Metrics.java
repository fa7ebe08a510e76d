package io.github.mybatisidempotent.spring.internal.metrics;

import io.github.mybatisidempotent.internal.transaction.Framework;

/** Passes on what the plugin counts, once there is somewhere to send it. */
public final class Metrics {
  interface Sink {
    void add(String counter, String statement, long amount);
  }

  private volatile Sink sink = (counter, statement, amount) -> {};

  Metrics() {}

  void sendTo(Sink sink) {
    this.sink = sink;
  }

  public void add(Framework.Event event, String statement, long amount) {
    String counter =
        switch (event) {
          case WRITE -> "writes";
          case CONFLICT -> "conflicts";
          case MISS -> "misses";
          case DUPLICATE -> "duplicates";
          case RETRY -> "retries";
          case PURGED -> "purged";
        };
    sink.add(counter, statement, amount);
  }

  public void purgeFailed() {
    sink.add("purge.failures", "mybatis-idempotent:DedupKeys", 1);
  }
}
