package io.github.mybatisidempotent.upgrade;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.github.mybatisidempotent.DedupKeys;
import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.KeyReusedException;
import io.github.mybatisidempotent.ResultCodec;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.List;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.TransactionIsolationLevel;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Today's code, on the tables that commit 8d2927a made and filled. */
@ParameterizedClass
@EnumSource(Vendor.class)
class UpgradeTest {
  @Parameter Vendor vendor;

  private TestDatabase db;
  private SqlSessionFactory sessions;

  @BeforeEach
  void restore() {
    db = TestDatabase.create(vendor);
    db.runScript("io/github/mybatisidempotent/upgrade/" + TableRecorder.fileName(vendor));
    sessions = Application.on(db);
  }

  @AfterEach
  void drop() {
    if (db != null) {
      db.close();
    }
  }

  @Test
  void everyOldRequestIsKnownUntilItExpires() {
    Requests.createTables(db);
    List<String> stored = keys();
    try (SqlSession session = sessions.openSession()) {
      assertResendsAreDuplicates(session);

      Requests.Order changed = new Requests.Order("fields");
      changed.amount = BigDecimal.ONE;
      assertThatThrownBy(
              () -> session.getMapper(Requests.Mapper.class).fingerprintOfFields(changed))
          .isInstanceOf(KeyReusedException.class);
      DedupKeys.Entry lasting = DedupKeys.of(session).find(Requests.LASTING).orElseThrow();
      assertThat(Duration.between(lasting.firstSeen(), lasting.expiresAt()).toDays())
          .isEqualTo(36_500);
    }
    assertThat(db.rows("SELECT request_id FROM orders")).containsExactly(List.of("expired"));
    assertThat(keys()).isEqualTo(stored);
  }

  @Test
  void oldKeysOutlastAPurgeAndTheColumnsForResults() {
    Requests.createTables(db);
    db.runScript(vendor.resultsResource());
    try (SqlSession session = sessions.openSession(true)) {
      assertThat(DedupKeys.of(session).purge()).isEqualTo(2);
    }
    try (SqlSession session = sessions.openSession()) {
      assertResendsAreDuplicates(session);
      assertThatThrownBy(
              () -> DedupKeys.of(session).once(Requests.LASTING, ResultCodec.text(), () -> "again"))
          .isInstanceOf(DuplicateRequestException.class);
    }
  }

  /** So the old build knows today's keys too, as it must in a rolling deploy. */
  @Test
  void theSameRequestsAreStoredAsTheSameRows() {
    Requests.createTables(db);
    Requests.prepareTicket(db);
    List<String> stored = keys();
    db.execute("DELETE FROM idempotent_key");
    try (SqlSession session = sessions.openSession()) {
      assertThat(Requests.send(session).applied).doesNotContainValue(0);
    }
    assertThat(keys()).containsExactlyElementsOf(stored);
  }

  @Test
  void theSameValuesTakeTheSameLockRows() {
    assumeFalse(
        db.isMySql5() || isH2Version1(),
        "The old build did not run here, and values have other canonical forms");
    Rules.createTables(db);
    // H2's mark is the id of the row, which would otherwise come out as it did then.
    db.execute(
        "INSERT INTO booking (state) VALUES (1)", "INSERT INTO newsletter (email) VALUES ('')");
    List<List<Object>> slots = db.rows("SELECT slot FROM idempotent_lock ORDER BY slot");
    List<List<Object>> marks = db.rows("SELECT * FROM idempotent_lock");
    Rules.inserts(vendor)
        .forEach(
            (name, insert) -> {
              // Above READ COMMITTED the old marks are read too.
              try (SqlSession session =
                  sessions.openSession(TransactionIsolationLevel.REPEATABLE_READ)) {
                Rules.Mapper mapper = session.getMapper(Rules.Mapper.class);
                assertThat(insert.applyAsInt(mapper)).as(name).isEqualTo(1);
                assertThat(insert.applyAsInt(mapper)).as(name).isZero();
                session.commit(true);
              }
              assertThat(db.rows("SELECT slot FROM idempotent_lock WHERE slot >= 0 ORDER BY slot"))
                  .as(name)
                  .isEqualTo(slots);
            });
    assertThat(db.rows("SELECT * FROM idempotent_lock"))
        .as("each old row was taken")
        .doesNotContainAnyElementsOf(marks);
  }

  private static void assertResendsAreDuplicates(SqlSession session) {
    Requests resent = Requests.send(session);
    resent.applied.forEach(
        (name, count) -> assertThat(count).as(name).isEqualTo(name.startsWith("expired") ? 1 : 0));
    assertThat(resent.bean.id).isEqualTo(1);
    assertThat(resent.elements).extracting(order -> order.id).containsExactly(2L, 3L, 4L);
    assertThat(resent.ticket.values())
        .containsExactly(
            12,
            new BigDecimal("1.50"),
            "a&b: é",
            LocalDate.of(2026, 1, 2),
            LocalDateTime.of(2026, 1, 2, 3, 4, 5),
            "[0, -1]");
  }

  private boolean isH2Version1() {
    return vendor == Vendor.H2 && db.rows("SELECT H2VERSION()").toString().startsWith("[[1.");
  }

  /** All of each row that does not depend on the time or on chance. */
  private List<String> keys() {
    return db
        .rows(
            "SELECT key_scope, key_value, fingerprint, generated_key, shard_value, expires_at - first_seen FROM idempotent_key ORDER BY 1, 2")
        .stream()
        .map(row -> Arrays.deepToString(row.toArray()))
        .toList();
  }
}
