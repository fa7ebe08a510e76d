package io.github.mybatisidempotent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.mybatisidempotent.internal.dialect.Failure;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.apache.ibatis.annotations.CacheNamespace;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#drivers")
class OnceTest extends OnceContract {
  @CacheNamespace
  interface Cached {
    @Select("SELECT COUNT(*) FROM orders")
    int count();

    @Insert("INSERT INTO orders (amount) VALUES (1)")
    int add();
  }

  private void failsAfterAnOrder(SqlSession session, DedupKey key) {
    IOException checked = new IOException();
    assertThatThrownBy(
            () ->
                DedupKeys.of(session)
                    .once(
                        key,
                        TEXT,
                        () -> {
                          order(session);
                          throw checked;
                        }))
        .isSameAs(checked);
  }

  private List<String> sent() {
    return spy.seen.stream()
        .filter(sql -> !sql.contains("LOCK_TIMEOUT"))
        .map(sql -> sql.split(" ", -1)[0])
        .toList();
  }

  @Test
  void aResendGetsTheFirstResultInAnyProcessAndAnyTransaction() {
    assertThat(List.of(once(A), once(A), once(anotherProcess(), A))).containsOnly("run 1");
    try (SqlSession session = factory.openSession()) {
      assertThat(once(session, A)).isEqualTo("run 1");
      session.commit();
    }
    assertOrdersAndKeys(1, 1);
  }

  @Test
  void nullAndEmptyResultsAreKeptApart() {
    for (String result : new String[] {null, ""}) {
      DedupKey key = DedupKey.of("s", "key " + result);
      try (SqlSession session = factory.openSession(true)) {
        assertThat(DedupKeys.of(session).once(key, TEXT, () -> result)).isEqualTo(result);
      }
      assertThat(once(key)).isEqualTo(result);
    }
    assertOrdersAndKeys(0, 2);
  }

  @Test
  void aFirstCallSendsAClaimTheWorkAndAStore() {
    once(DedupKey.of("warm", "up"));
    spy.seen.clear();

    once(A.ttl(Duration.ofDays(1)));

    assertThat(sent())
        .containsExactly("setAutoCommit", "INSERT", "INSERT", "UPDATE", "commit", "setAutoCommit");
  }

  @Test
  void aReplayCommitsNothingAndInTheSameProcessIsOneRead() {
    once(A);
    spy.seen.clear();
    once(A);
    assertThat(sent()).containsExactly("SELECT");

    once(anotherProcess(), A);
    assertThat(sent()).doesNotContain("commit", "UPDATE");
  }

  @Test
  void theKeyAndTheResultRollBackWithTheCaller() {
    try (SqlSession session = factory.openSession()) {
      assertThat(List.of(once(session, A), once(session, A))).containsOnly("run 1");
      session.rollback();
    }
    assertOrdersAndKeys(0, 0);
    assertThat(once(A)).isEqualTo("run 2");
  }

  @Test
  void aCheckedExceptionUndoesOnlyTheWorkWhateverTheSession() {
    for (ExecutorType type : ExecutorType.values()) {
      for (boolean autoCommit : new boolean[] {true, false}) {
        db.execute("DELETE FROM orders");
        try (SqlSession session = factory.openSession(type, autoCommit)) {
          order(session);
          failsAfterAnOrder(session, A);
          order(session);
          session.commit();
        }
        assertOrdersAndKeys(2, 0);
      }
    }
  }

  @Test
  void aBatchIsSentBeforeTheResultIsStored() {
    try (SqlSession session = factory.openSession(ExecutorType.BATCH, true)) {
      once(session, A);
      assertOrdersAndKeys(1, 1);
    }
  }

  @Test
  void aFailedStatementLeavesTheCallersTransactionUsable() {
    try (SqlSession session = factory.openSession()) {
      Orders orders = mapper(session, Orders.class);
      thrown(
          PersistenceException.class,
          () -> DedupKeys.of(session).once(A, () -> orders.createUnguarded(new Order("a", null))));
      assertThat(once(session, A)).isEqualTo("run 1");
      session.commit();
    }
    assertOrdersAndKeys(1, 1);
  }

  @Test
  void undoneWorkLeavesNoRaisedVersionAndNoCachedRow() {
    for (boolean autoCommit : new boolean[] {true, false}) {
      try (SqlSession session = factory.openSession(autoCommit)) {
        Accounts accounts = mapper(session, Accounts.class);
        Cached cached = mapper(session, Cached.class);
        Account account = accounts.find(1);
        thrown(
            IOException.class,
            () ->
                DedupKeys.of(session)
                    .once(
                        A,
                        () -> {
                          accounts.save(account);
                          cached.add();
                          assertThat(cached.count()).isOne();
                          throw new IOException();
                        }));
        session.commit();
        assertThat(account.version).isEqualTo(7);
        assertThat(cached.count()).isZero();
      }
    }
  }

  @Test
  void aFailedInnerCallLeavesTheOuterOneWhole() {
    try (SqlSession session = factory.openSession()) {
      DedupKeys.Task<IOException> outer =
          () -> {
            order(session);
            failsAfterAnOrder(session, DedupKey.of("inner", "x"));
            once(session, DedupKey.of("inner", "y"));
          };
      thrown(
          IOException.class,
          () ->
              DedupKeys.of(session)
                  .once(
                      A,
                      () -> {
                        outer.run();
                        throw new IOException();
                      }));
      session.commit();
      assertOrdersAndKeys(0, 0);

      assertThatCode(() -> DedupKeys.of(session).once(A, outer)).doesNotThrowAnyException();
      session.commit();
    }
    assertOrdersAndKeys(2, 2);
  }

  @Test
  void theSameKeyInsideItsOwnWorkIsRefusedOnAnySession() {
    try (SqlSession session = factory.openSession(true)) {
      DedupKeys keys = DedupKeys.of(session);
      assertRefused(() -> keys.once(A, TEXT, () -> once(session, A)), "inside the work");
      assertRefused(() -> keys.once(A, TEXT, () -> once(A)), "inside the work");
    }
    assertOrdersAndKeys(0, 0);
  }

  @Test
  void workThatEndsTheTransactionOrFreesItsKeyIsRefused() {
    for (boolean autoCommit : new boolean[] {true, false}) {
      try (SqlSession session = factory.openSession(autoCommit)) {
        DedupKeys keys = DedupKeys.of(session);
        assertRefused(() -> keys.once(A, () -> session.commit(true)), "tried to commit");
        assertRefused(
            () -> keys.once(A, TEXT, () -> order(session) + keys.release(A)), "key was gone");
        assertRefused(
            () ->
                keys.once(
                    A,
                    () -> {
                      session.rollback(true);
                      order(session);
                    }),
            "key was gone");
        if (!autoCommit) {
          // The savepoint went with the rollback, so the last order could not be undone.
          assertThatThrownBy(session::commit).hasStackTraceContaining("cannot commit");
        }
      }
      assertOrdersAndKeys(0, 0);
    }
  }

  @Test
  void anotherPayloadIsAReusedKey() {
    once(A.fingerprint(5));

    thrown(KeyReusedException.class, () -> once(A.fingerprint(6)));
    thrown(KeyReusedException.class, () -> once(anotherProcess(), A.fingerprint(6)));
    try (SqlSession session = factory.openSession()) {
      thrown(KeyReusedException.class, () -> once(session, A.fingerprint(6)));
      assertThat(once(session, A.fingerprint(5))).isEqualTo("run 1");
    }
  }

  @Test
  void aKeyThatWasClaimedWithNoResultIsADuplicate() {
    write(Orders.class, orders -> orders.create(new Order("a", 1)));

    assertThat(thrown(DuplicateRequestException.class, () -> once(A)).key()).containsExactly("a");
    try (SqlSession session = factory.openSession(true)) {
      assertThat(DedupKeys.of(session).once(A, () -> order(session))).isFalse();
    }
    assertOrdersAndKeys(1, 1);
  }

  @Test
  void anExpiredKeyRunsAgainAndLosesItsOldResult() {
    DedupKey brief = A.ttl(Duration.ofMinutes(1));
    once(brief);
    age(Duration.ofMinutes(2));
    assertThat(List.of(once(brief), once(brief))).containsOnly("run 2");

    age(Duration.ofMinutes(2));
    write(Orders.class, orders -> orders.create(new Order("a", 1)));
    assertThat(storedResults()).isZero();
    thrown(DuplicateRequestException.class, () -> once(A));
  }

  @Test
  void theLargestResultIsStoredAndALargerOneUndoesTheWork() {
    String largest = "'".repeat(ResultCodec.MAX_BYTES);
    try (SqlSession session = factory.openSession(true)) {
      DedupKeys keys = DedupKeys.of(session);
      assertRefused(() -> keys.once(A, TEXT, () -> order(session) + largest), "at most 2000000");
      assertOrdersAndKeys(0, 0);
      keys.once(A, TEXT, () -> largest);
    }
    assertThat(once(A).equals(largest)).isTrue();
  }

  @Test
  void aResultThatWouldChangeUndoesTheWork() {
    try (SqlSession session = factory.openSession()) {
      assertRefused(
          () -> DedupKeys.of(session).once(A, TEXT, () -> order(session) + '\ud800'),
          "would not come back equal");
      session.commit();
    }
    assertOrdersAndKeys(0, 0);
  }

  @Test
  void aResultThatCannotBeReadDoesNotRunTheWorkAgain() {
    once(A);
    ResultCodec<Integer> number =
        ResultCodec.of(n -> new byte[0], bytes -> Integer.valueOf(new String(bytes, UTF_8)));
    try (SqlSession session = factory.openSession(true)) {
      assertRefused(
          () -> DedupKeys.of(session).once(A, number, runs::incrementAndGet), "already applied");
    }
    assertThat(runs).hasValue(1);
  }

  @Test
  void aDeadlockIsRetriedOnTheKeyAndNotInTheWork() {
    once(DedupKey.of("warm", "up"));
    boolean ignores = setup.vendor().isMySqlFamily();
    spy.failNext(ignores ? "INSERT IGNORE" : "INSERT INTO idempotent_key", setup.deadlock());
    assertThat(once(A)).isEqualTo("run 2");

    spy.failNext("INSERT INTO orders", setup.deadlock());
    assertThat(failureOf(catchThrowable(() -> once(DedupKey.of("s", "b")))))
        .isEqualTo(Failure.DEADLOCK);
    assertOrdersAndKeys(2, 2);
  }
}
