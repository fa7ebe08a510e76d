package io.github.mybatisidempotent.benchmarks;

import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** Times one entrant of a contest in a JVM of its own. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(time = 1)
@Measurement(iterations = 5, time = 400, timeUnit = TimeUnit.MILLISECONDS)
@Fork(2)
public class SoloBenchmark {
  @Param("")
  public String contest = "";

  @Param("0")
  public int entrant;

  private final Arena arena = new Arena();
  private Runnable work = () -> {};

  @Setup
  public void build() {
    Contest.Entrant chosen = Contest.named(contest).field().apply(arena).get(entrant);
    chosen.prepare().run();
    work = chosen.run();
  }

  @Benchmark
  public void run() {
    work.run();
  }

  @TearDown
  public void close() {
    arena.close();
  }
}
