package io.github.mybatisidempotent.routers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.fixtures.Race;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class IdempotentTest extends RoutedApp {
  private static List<Long> both(String table) {
    return List.of(rows(MYSQL, table), rows(POSTGRESQL, table));
  }

  private void tagBothAndFail() {
    ledger.tag("inner");
    on(POSTGRESQL, () -> ledger.tag("inner"));
    throw new IllegalStateException();
  }

  @Test
  void theKeyIsInTheSelectedDatabaseAndEachWriteGoesWhereItIsSent() {
    Runnable tagBoth =
        () -> {
          ledger.tag("a");
          on(MYSQL, () -> ledger.tag("a"));
        };

    for (String answer : List.of("first", "second")) {
      on(POSTGRESQL, () -> assertThat(work.once("a", answer, tagBoth)).isEqualTo("first"));
    }

    assertThat(both("tag")).containsExactly(1L, 1L);
    assertThat(both("idempotent_key")).containsExactly(0L, 1L);
  }

  @Test
  void aFailureIsUndoneInEveryDatabase() {
    failureOf(IllegalStateException.class, () -> work.once("a", "", this::tagBothAndFail));

    assertThat(List.of(both("tag"), both("idempotent_key"))).containsOnly(List.of(0L, 0L));
  }

  @Test
  void aCallerMayCatchAFailureInOneDatabaseAndCommit() {
    List<Consumer<Runnable>> transactions = List.of(work::retried, work::required);
    for (Consumer<Runnable> transaction : transactions) {
      db(MYSQL).execute("DELETE FROM tag", "DELETE FROM idempotent_key");
      transaction.accept(
          () -> {
            ledger.tag("outer");
            rolledBack(body -> work.once("a", "", body), () -> ledger.tag("inner"));
            assertThat(work.once("b", "first", () -> ledger.tag("b"))).isEqualTo("first");
          });

      assertThat(work.once("b", "second", () -> {})).isEqualTo("first");
      assertThat(List.of(rows(MYSQL, "tag"), rows(MYSQL, "idempotent_key")))
          .containsExactly(2L, 1L);
    }
  }

  @Test
  void aCallerCannotCommitWhatFailedWorkLeftInAnotherDatabase() {
    InvalidGuardException refusal =
        failureOf(
            InvalidGuardException.class,
            () ->
                work.retried(
                    () ->
                        failureOf(
                            IllegalStateException.class,
                            () -> work.once("a", "", this::tagBothAndFail))));

    assertThat(refusal).hasMessageContaining("another database");
    assertThat(List.of(both("tag"), both("idempotent_key"))).containsOnly(List.of(0L, 0L));
  }

  @Test
  void aCheckedExceptionRollsBackTheMethodsOwnTransaction() {
    assertThatThrownBy(() -> work.onceAndFail("a", () -> ledger.tag("a")))
        .isInstanceOf(IOException.class);

    assertThat(List.of(both("tag"), both("idempotent_key"))).containsOnly(List.of(0L, 0L));
  }

  @Test
  void racersGetOneAnswer() {
    Set<String> answers = ConcurrentHashMap.newKeySet();

    Race.run(
        6, thread -> answers.add(work.once("a", "by " + thread, () -> ledger.tag("t" + thread))));

    assertThat(answers).hasSize(1);
    assertThat(both("tag")).containsExactly(1L, 0L);
  }
}
