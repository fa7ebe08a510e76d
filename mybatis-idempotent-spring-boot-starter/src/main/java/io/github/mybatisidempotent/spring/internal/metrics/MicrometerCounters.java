package io.github.mybatisidempotent.spring.internal.metrics;

import io.github.mybatisidempotent.internal.transaction.Framework;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * One counter for each event and statement, so their number is bounded by the application's code.
 */
final class MicrometerCounters implements Metrics.Sink {
  private record Id(Framework.Event event, String statement) {}

  private final MeterRegistry registry;
  private final Map<Id, Counter> counters = new ConcurrentHashMap<>();

  MicrometerCounters(MeterRegistry registry) {
    this.registry = registry;
  }

  @Override
  public void add(Framework.Event event, String statement, long amount) {
    counters.computeIfAbsent(new Id(event, statement), this::register).increment((double) amount);
  }

  private Counter register(Id id) {
    String name =
        switch (id.event) {
          case WRITE -> "writes";
          case CONFLICT -> "conflicts";
          case DUPLICATE -> "duplicates";
          case RETRY -> "retries";
          case PURGED -> "purged";
        };
    return registry.counter("mybatis.idempotent." + name, "statement", id.statement);
  }
}
