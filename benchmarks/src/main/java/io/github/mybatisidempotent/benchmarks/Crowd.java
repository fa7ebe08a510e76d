package io.github.mybatisidempotent.benchmarks;

import io.github.mybatisidempotent.benchmarks.Contest.Entrant;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** Many threads that share out the calls of one run, and note how long each call takes. */
final class Crowd {
  static final int THREADS = 64;

  /** The first runs warm up, so only the latest count. */
  private static final int RUNS_KEPT = 8;

  private static final Duration WARM_UP = Duration.ofSeconds(6);

  private final Arena arena;
  private final ExecutorService threads = Executors.newFixedThreadPool(THREADS);

  Crowd(Arena arena) {
    this.arena = arena;
    arena.onClose(threads::shutdown);
  }

  /** {@code call} is given the number of its thread, and returns its row count. */
  Entrant entrant(String name, int calls, IntUnaryOperator call) {
    // In turns, the slow entrant would take nearly all the time, and leave the fast one uncompiled.
    long warm = System.nanoTime() + WARM_UP.toNanos();
    while (warm - System.nanoTime() > 0) {
      run(calls, call);
    }
    Deque<long[]> latest = new ArrayDeque<>();
    arena.onClose(() -> report(name, latest));
    return Entrant.of(
        () -> {
          if (latest.size() == RUNS_KEPT) {
            latest.removeFirst();
          }
          latest.addLast(run(calls, call));
        });
  }

  private long[] run(int calls, IntUnaryOperator call) {
    long[] nanos = new long[calls];
    AtomicInteger next = new AtomicInteger();
    IntStream.range(0, THREADS)
        .mapToObj(
            thread ->
                CompletableFuture.runAsync(
                    () -> {
                      for (int i = next.getAndIncrement(); i < calls; i = next.getAndIncrement()) {
                        long start = System.nanoTime();
                        Contest.expect(1, call.applyAsInt(thread));
                        nanos[i] = System.nanoTime() - start;
                      }
                    },
                    threads))
        .toList()
        .forEach(CompletableFuture::join);
    return nanos;
  }

  private static void report(String name, Deque<long[]> runs) {
    long[] nanos = runs.stream().flatMapToLong(Arrays::stream).sorted().toArray();
    if (nanos.length > 0) {
      System.out.printf(
          Locale.ROOT, "%n  p99 of %-25s %10.1f ms%n", name, nanos[nanos.length * 99 / 100] / 1e6);
    }
  }
}
