package io.github.mybatisidempotent.benchmarks;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.AuxCounters;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** Runs a contest's entrants in turns, in a new random order each round, and times each turn. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@Warmup(time = 1)
@Measurement(iterations = 9, time = 1)
@Fork(1)
public class PairedBenchmark {
  @Param("")
  public String contest = "";

  private final Arena arena = new Arena();
  private final List<Integer> order = new ArrayList<>();
  private List<Contest.Entrant> entrants = List.of();

  /** JMH reports these fields for each iteration. */
  @State(Scope.Thread)
  @AuxCounters(AuxCounters.Type.EVENTS)
  public static class Totals {
    public long rounds;
    public long nanos0;
    public long nanos1;
    public long nanos2;
    public long nanos3;

    private void add(int entrant, long nanos) {
      switch (entrant) {
        case 0 -> nanos0 += nanos;
        case 1 -> nanos1 += nanos;
        case 2 -> nanos2 += nanos;
        default -> nanos3 += nanos;
      }
    }
  }

  @Setup
  public void build() {
    entrants = Contest.named(contest).field().apply(arena);
    IntStream.range(0, entrants.size()).forEach(order::add);
  }

  @Benchmark
  public void round(Totals totals) {
    Collections.shuffle(order);
    for (int index : order) {
      Contest.Entrant entrant = entrants.get(index);
      entrant.prepare().run();
      long start = System.nanoTime();
      entrant.run().run();
      totals.add(index, System.nanoTime() - start);
    }
    totals.rounds++;
  }

  @TearDown
  public void close() {
    try (arena) {
      if (Contest.named(contest).units() == 1) {
        List<Long> sent = new ArrayList<>();
        for (Contest.Entrant entrant : entrants) {
          entrant.prepare().run();
          sent.add(arena.statementsSent(entrant.run()));
        }
        if (!sent.contains(0L)) {
          System.out.println("  Statements sent to MySQL: " + sent);
        }
      }
    }
  }
}
