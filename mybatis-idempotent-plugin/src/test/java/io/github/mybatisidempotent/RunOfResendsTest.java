package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.time.Duration;
import java.util.List;
import org.apache.ibatis.session.Configuration;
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
    assumeFalse(db.isMySql5());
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
  void duplicateMeetsTheKeysLatestUseAndNotThatOfItsSnapshot() throws InterruptedException {
    try (SqlSession session = factory.openSession()) {
      DedupKeys keys = DedupKeys.of(session);
      Object firstUse = keys.find(KNOWN).orElseThrow();
      // On H2 the clock is the JVM's, and Java 8's counts whole milliseconds.
      Thread.sleep(2);
      age(Duration.ofMinutes(1));
      assertThat(claim(KNOWN.fingerprint(2))).isTrue();
      assertThat(claim(KNOWN.fingerprint(2))).isFalse();

      assertThat(keys.claim(KNOWN.fingerprint(2))).isFalse();
      assertThat(keys.find(KNOWN).orElseThrow()).isNotEqualTo(firstUse);
    }
  }

  @Test
  void triggerThatFillsAnAuditColumnMakesNoKnownKeyLookNew() {
    withAlteredTable(
        () -> assertThat(List.of(claim(KNOWN), claim(KNOWN), claim(KNOWN))).containsOnly(false),
        "ALTER TABLE idempotent_key ADD modified DATETIME(6)",
        "CREATE TRIGGER audit BEFORE UPDATE ON idempotent_key FOR EACH ROW SET NEW.modified = NOW(6)");
  }

  @Test
  void newKeyHoldsUpNoOther() {
    assertThat(claim(KNOWN)).isFalse();
    try (SqlSession session = factory.openSession()) {
      assertThat(DedupKeys.of(session).claim(OTHER)).isTrue();
      assertThat(inBackground(() -> claim(DedupKey.of("s", "next"))))
          .succeedsWithin(Duration.ofSeconds(10));
    }
  }

  @Test
  void newKeyHoldsUpNoOtherInATableWithAnId() {
    assumeFalse(db.isMySql5(), "Every upsert locks gaps in such a table there");
    withAlteredTable(
        this::newKeyHoldsUpNoOther,
        "ALTER TABLE idempotent_key DROP PRIMARY KEY, ADD id BIGINT AUTO_INCREMENT PRIMARY KEY, ADD UNIQUE (key_scope, key_value)");
  }

  private void withAlteredTable(Runnable test, String... ddl) {
    assumeTrue(setup.vendor().isMySqlFamily());
    db.execute(ddl);
    factory = factory(new Configuration(), new IdempotentInterceptor());
    try {
      test.run();
    } finally {
      db.execute("DROP TABLE idempotent_key");
      db.runScript(setup.vendor().schemaResource());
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
