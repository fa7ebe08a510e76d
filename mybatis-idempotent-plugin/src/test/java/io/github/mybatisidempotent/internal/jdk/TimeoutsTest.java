package io.github.mybatisidempotent.internal.jdk;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class TimeoutsTest {
  @Test
  void shortLimitIsKeptBehindManyLongOnes() throws Exception {
    CompletableFuture<String> patient = new CompletableFuture<>();
    for (int i = 0; i < 1000; i++) {
      Timeouts.unlessDone(patient, Duration.ofHours(1), () -> patient.complete("late"));
    }

    assertThat(lateAfter(1)).isEqualTo("late");
    assertThat(patient.complete("in time")).isTrue();
  }

  @Test
  void futureThatCompletesInTimeCallsTheActionOff() throws Exception {
    AtomicInteger actions = new AtomicInteger();
    CompletableFuture<String> future = new CompletableFuture<>();
    // Holds the timer, so that the future is in time on the slowest machine.
    CompletableFuture<String> gate = new CompletableFuture<>();
    Timeouts.unlessDone(gate, Duration.ZERO, gate::join);
    Timeouts.unlessDone(future, Duration.ofMillis(1), actions::incrementAndGet);

    future.complete("in time");
    gate.complete("open");

    lateAfter(5);
    assertThat(actions).hasValue(0);
  }

  private static String lateAfter(long millis) throws Exception {
    CompletableFuture<String> future = new CompletableFuture<>();
    Timeouts.unlessDone(future, Duration.ofMillis(millis), () -> future.complete("late"));
    return future.get(1, TimeUnit.MINUTES);
  }
}
