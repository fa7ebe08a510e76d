package io.github.mybatisidempotent.example.tour;

import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

final class Threads {
  private Threads() {}

  /** Runs the task on that many threads, and waits for all of them. */
  static void run(int count, Callable<?> task) throws InterruptedException, ExecutionException {
    ExecutorService pool = Executors.newFixedThreadPool(count);
    try {
      for (Future<?> result : pool.invokeAll(Collections.nCopies(count, task))) {
        result.get();
      }
    } finally {
      pool.shutdownNow();
    }
  }
}
