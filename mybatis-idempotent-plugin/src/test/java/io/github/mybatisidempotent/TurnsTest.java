package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.internal.transaction.TurnHints;
import io.github.mybatisidempotent.internal.transaction.Turns;
import io.github.mybatisidempotent.internal.transaction.Turns.Turn;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The queues by themselves. */
class TurnsTest {
  private final Turns turns = new Turns();

  /** Returns once the thread waits for a turn, or has ended. */
  static void awaitQueued(Thread thread) {
    long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);
    while (thread.isAlive()
        && Stream.of(thread.getStackTrace())
            .noneMatch(frame -> frame.getClassName().equals(Turn.class.getName()))) {
      assertThat(System.nanoTime() - deadline).isNegative();
      LockSupport.parkNanos(1_000_000);
    }
  }

  @Test
  void turnsComeInTheOrderOfJoining() {
    List<Turn> places = IntStream.range(0, 8).mapToObj(i -> turns.join("row")).toList();
    List<Integer> order = new CopyOnWriteArrayList<>();

    Race.run(
        8,
        thread -> {
          assertThat(places.get(thread).await()).isTrue();
          order.add(thread);
          places.get(thread).leave();
        });

    assertThat(order).containsExactly(0, 1, 2, 3, 4, 5, 6, 7);
  }

  @Test
  void interruptedWaiterLeavesItsPlaceToTheNext() {
    Turn holder = turns.join("row");
    Turn interrupted = turns.join("row");
    Turn next = turns.join("row");

    Thread.currentThread().interrupt();
    assertThat(interrupted.await()).isFalse();
    holder.leave();

    // With the flag still set, any wait would fail.
    assertThat(next.await()).isTrue();
    assertThat(Thread.interrupted()).isTrue();
  }

  @Test
  void holderThatNeverLeavesIsPassedOver() {
    turns.join("row");

    assertThat(turns.join("row").await()).isTrue();
  }

  @Test
  void queuesAndTheirNumberAreBounded() {
    List<Turn> rows =
        IntStream.range(0, 5000).mapToObj(turns::join).filter(Objects::nonNull).toList();
    assertThat(rows).hasSize(4096);
    rows.forEach(Turn::leave);

    assertThat(
            IntStream.range(0, 11_000)
                .mapToObj(i -> turns.join("row"))
                .filter(Objects::nonNull)
                .count())
        .isEqualTo(10_001);
  }

  @Test
  void hintFitsCallsWithTheKeyAndGoesWithItsQueue() {
    TurnHints hints = turns.queries;
    Turn turn = turns.join("row");
    hints.learn("add", List.of(7L, 20), List.of(7), turn);
    hints.learn("other", List.of(20), List.of(7), turn);

    assertThat(hints.find("add", () -> List.of(7L, 5))).isNotNull();
    assertThat(hints.find("add", () -> List.of(8L, 20))).isNull();
    assertThat(hints.find("other", () -> List.of(20))).isNull();
    turn.leave();
    assertThat(hints.isEmpty()).isTrue();
  }

  @Test
  void hintThatLedToAnotherRowIsNotLearnedAgain() {
    TurnHints hints = turns.queries;
    Turn turn = turns.join("row");
    hints.learn("add", List.of(7), List.of(7), turn);

    hints.find("add", () -> List.of(7)).missed(true);
    hints.learn("add", List.of(7), List.of(7), turn);

    assertThat(hints.find("add", () -> List.of(7))).isNull();
  }
}
