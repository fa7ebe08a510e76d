package io.github.mybatisidempotent.spring.internal.metrics;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * One counter for each event and statement, so their number is bounded by the application's code.
 */
final class MicrometerCounters implements Metrics.Sink {
  private record Id(String counter, String statement) {}

  private final MeterRegistry registry;
  private final Map<Id, Counter> counters = new ConcurrentHashMap<>();

  MicrometerCounters(MeterRegistry registry) {
    this.registry = registry;
  }

  @Override
  public void add(String counter, String statement, long amount) {
    counters.computeIfAbsent(new Id(counter, statement), this::register).increment((double) amount);
  }

  private Counter register(Id id) {
    return registry.counter("mybatis.idempotent." + id.counter, "statement", id.statement);
  }
}
