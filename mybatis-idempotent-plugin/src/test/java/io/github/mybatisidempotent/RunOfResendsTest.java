package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.time.Duration;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * After one duplicate, MySQL and MariaDB get a claim that writes nothing to a known key. Its
 * answers are the same.
 */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#countModes")
class RunOfResendsTest extends Contract {
  private static final DedupKey KNOWN =
      DedupKey.of("s", "known").fingerprint(1).ttl(Duration.ofMinutes(1));
  private static final DedupKey OTHER = DedupKey.of("s", "other");

  @BeforeEach
  void startARun() {
    assertThat(claim(KNOWN)).isTrue();
    assertThat(claim(KNOWN)).isFalse();
  }

  private boolean claim(DedupKey key) {
    try (SqlSession session = factory.openSession()) {
      boolean won = DedupKeys.of(session).claim(key);
      session.commit();
      return won;
    }
  }

  @Test
  void laterDuplicatesLeaveTheirCommitsNothingToFlush() {
    Object before = db.rows("SELECT * FROM idempotent_key");
    assertThat(claim(KNOWN)).isFalse();
    assertThat(claim(KNOWN)).isFalse();
    assertThat(db.rows("SELECT * FROM idempotent_key"))
        .usingRecursiveComparison()
        .isEqualTo(before);
  }

  @Test
  void newKeyIsWonWithOneStatementAndOnlyOnce() {
    spy.seen.clear();
    assertThat(claim(OTHER)).isTrue();
    assertThat(spy.seen).filteredOn(sql -> sql.contains("idempotent_key")).hasSize(1);
    assertThat(claim(OTHER)).isFalse();
    assertOrdersAndKeys(0, 2);
  }

  @Test
  void expiredKeyIsTakenOver() {
    age(Duration.ofMinutes(1));
    assertThat(claim(KNOWN.fingerprint(2))).isTrue();
    assertThat(claim(KNOWN.fingerprint(2))).isFalse();
  }

  @Test
  void otherPayloadIsRefused() {
    thrown(KeyReusedException.class, () -> claim(KNOWN.fingerprint(2)));
  }

  @Test
  void duplicateSeesAKeyThatIsNewerThanItsSnapshot() {
    try (SqlSession session = factory.openSession()) {
      DedupKeys keys = DedupKeys.of(session);
      assertThat(keys.find(OTHER)).isEmpty();
      assertThat(claim(OTHER)).isTrue();
      assertThat(claim(OTHER)).isFalse();

      assertThat(keys.claim(OTHER)).isFalse();
      assertThat(keys.find(OTHER)).isPresent();
    }
  }

  @Test
  void duplicateMeetsTheKeysLatestUseAndNotThatOfItsSnapshot() {
    try (SqlSession session = factory.openSession()) {
      DedupKeys keys = DedupKeys.of(session);
      Object firstUse = keys.find(KNOWN).orElseThrow();
      age(Duration.ofMinutes(1));
      assertThat(claim(KNOWN.fingerprint(2))).isTrue();
      assertThat(claim(KNOWN.fingerprint(2))).isFalse();

      assertThat(keys.claim(KNOWN.fingerprint(2))).isFalse();
      assertThat(keys.find(KNOWN).orElseThrow()).isNotEqualTo(firstUse);
    }
  }

  @Test
  void duplicateHoldsItsKeyAgainstAPurge() {
    assumeTrue(!db.isMySql5() && setup.vendor().isMySqlFamily());
    try (SqlSession session = factory.openSession()) {
      assertThat(DedupKeys.of(session).claim(KNOWN)).isFalse();
      assertThat(db.rows("SELECT claim_id FROM idempotent_key FOR UPDATE SKIP LOCKED")).isEmpty();
    }
  }
}
