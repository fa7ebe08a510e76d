package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.mybatisidempotent.fixtures.Race;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#isolations")
class OnceRaceTest extends OnceContract {
  private static final int THREADS = 6;
  private static final int KEYS = 8;

  /** The first two runs for each key fail, which on MySQL makes those that wait deadlock. */
  @Test
  void racersAllGetTheOneResultThatCommittedAndSeeNoDeadlock() {
    Map<Integer, AtomicInteger> tries = new ConcurrentHashMap<>();
    Set<String> answers = ConcurrentHashMap.newKeySet();
    AtomicInteger failed = new AtomicInteger();
    // Each has a session of its own, so that the pool makes nobody late.
    Race.run(
        THREADS,
        thread -> {
          try (SqlSession session = factory.openSession(true)) {
            for (int i = 0; i < KEYS; i++) {
              AtomicInteger tried = tries.computeIfAbsent(i, key -> new AtomicInteger());
              try {
                String answer =
                    DedupKeys.of(session)
                        .once(
                            DedupKey.of("race", i),
                            TEXT,
                            () -> {
                              String result = order(session);
                              if (tried.incrementAndGet() <= 2) {
                                throw new IOException();
                              }
                              return result;
                            });
                answers.add(i + answer);
              } catch (IOException expected) {
                failed.incrementAndGet();
              }
            }
          }
        });

    assertThat(answers).hasSize(KEYS);
    assertThat(failed).hasValue(2 * KEYS);
    assertThat(runs).hasValue(3 * KEYS);
    assertOrdersAndKeys(KEYS, KEYS);
  }

  @Test
  void anExpiredKeyIsTakenOverOnce() {
    DedupKey brief = A.ttl(Duration.ofMinutes(1));
    once(brief);
    age(Duration.ofMinutes(2));

    Race.run(THREADS, thread -> assertThat(once(brief)).isEqualTo("run 2"));

    assertOrdersAndKeys(2, 1);
  }

  @Test
  void aTransactionThatHasReadBeforeReplaysOrIsToldToStartAgain() {
    DedupKey older = DedupKey.of("create-order", "older");
    once(older);
    try (SqlSession session = factory.openSession()) {
      // H2 takes each table's snapshot at its first read.
      assertThat(DedupKeys.of(session).find(older)).isPresent();
      once(A);
      assertThat(once(session, older)).isEqualTo("run 1");

      if (setup.keepsSnapshot() && setup.failsOnOldSnapshot()) {
        assertThat(failureOf(catchThrowable(() -> once(session, A))).lostARace()).isTrue();
      } else {
        assertThat(once(session, A)).isEqualTo("run 2");
      }
    }
    assertOrdersAndKeys(2, 2);
  }
}
