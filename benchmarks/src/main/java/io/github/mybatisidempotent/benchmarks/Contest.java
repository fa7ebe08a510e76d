package io.github.mybatisidempotent.benchmarks;

import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Several ways to do the same work. The first entrant is ours, and the others are compared with it.
 *
 * @param units how many rows or calls one run stands for
 * @param field builds the entrants, in the order of their names
 */
record Contest(
    String name,
    Kind kind,
    int units,
    List<String> entrants,
    Function<Arena, List<Entrant>> field) {
  /** How the entrants are timed. */
  enum Kind {
    /** Each in JVMs of its own, for work so short that the compiler's view of it matters. */
    SOLO,
    /** In turns within one JVM, so that the drift of a disk or a server hits all alike. */
    PAIRED,
    /** Paired, with turns so long that one round, with no warm-up, is enough. */
    LONG,
    /** In turns, in a heap of 256 MB. */
    SMALL_HEAP
  }

  /** Only {@code run} is timed. */
  record Entrant(Runnable prepare, Runnable run) {
    static Entrant of(Runnable run) {
      return new Entrant(() -> {}, run);
    }
  }

  static List<Contest> all() {
    return Stream.of(
            OverheadContests.all(),
            UpdateContests.all(),
            DedupContests.all(),
            PurgeContests.all(),
            OnceContests.all(),
            InsertContests.all(),
            GroupContests.all(),
            UpsertContests.all(),
            HotRowContests.all(),
            LockContests.all())
        .flatMap(List::stream)
        .toList();
  }

  static Contest named(String name) {
    return all().stream().filter(contest -> contest.name.equals(name)).findAny().orElseThrow();
  }

  /** A fast wrong answer must not count. */
  static void expect(long expected, long actual) {
    if (expected != actual) {
      throw new IllegalStateException("Expected " + expected + ", but the result is " + actual);
    }
  }
}
