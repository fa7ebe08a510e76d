package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class OnceStorageTest extends OnceContract {
  private void dropResultColumns() {
    db.execute("DROP TABLE idempotent_key");
    db.runScript(setup.vendor().schemaResource());
  }

  @Test
  void theWaitForARunningCallEndsWithItsOwnException() {
    DedupKey impatient = A.waitSeconds(1);
    try (SqlSession first = factory.openSession();
        SqlSession waiter = factory.openSession()) {
      once(first, A);
      CompletableFuture<Throwable> alone =
          inBackground(() -> catchThrowable(() -> once(impatient)));
      CompletableFuture<String> patient = inBackground(() -> once(A));
      order(waiter);

      assertThat(thrown(RequestInProgressException.class, () -> once(waiter, impatient)).key())
          .containsExactly("a");
      assertThat(alone.join()).isInstanceOf(RequestInProgressException.class);
      waiter.commit();
      first.commit();
      assertThat(patient.join()).isEqualTo("run 1");
    }
    assertOrdersAndKeys(2, 1);
  }

  @Test
  void onlyResultsNeedTheScriptWhichTakesEffectAtOnce() {
    dropResultColumns();
    try (SqlSession session = factory.openSession(true)) {
      assertRefused(
          () -> once(session, A), "cannot store results", setup.vendor().resultsResource());
      assertThat(DedupKeys.of(session).once(DedupKey.of("s", "x"), () -> order(session))).isTrue();
      assertThat(DedupKeys.of(session).purge()).isZero();
    } finally {
      db.runScript(setup.vendor().resultsResource());
    }
    assertThat(List.of(once(A), once(A))).containsOnly("run 2");
  }

  @Test
  void aColumnThatIsTooSmallOrHasADefaultIsRefused() {
    dropResultColumns();
    try {
      db.execute(
          "ALTER TABLE idempotent_key ADD result_value "
              + (setup.vendor().isMySqlFamily() ? "BLOB" : "VARCHAR(9)"),
          "ALTER TABLE idempotent_key ADD result_claim INT",
          "ALTER TABLE idempotent_key ADD result_expires_at BIGINT DEFAULT 0");
      assertRefused(() -> once(A), "result_value", "result_claim", "result_expires_at");
    } finally {
      dropResultColumns();
      db.runScript(setup.vendor().resultsResource());
    }
  }

  /**
   * One that checked the table before the script ran sends the SQL of a release with no results.
   */
  @Test
  void aProcessThatKnowsNoResultsLeavesNoneThatIsReplayedOrStays() {
    dropResultColumns();
    SqlSessionFactory unaware = anotherProcess();
    try (SqlSession old = unaware.openSession(true)) {
      DedupKeys.of(old).purge();
      db.runScript(setup.vendor().resultsResource());
      once(A.ttl(Duration.ofNanos(1)));
      once(DedupKey.of("create-order", "purged").ttl(Duration.ofNanos(1)));
      once(DedupKey.of("create-order", "live").ttl(Duration.ofDays(1)));

      assertThat(mapper(old, Orders.class).create(new Order("a", 1))).isOne();
      assertThat(DedupKeys.of(old).purge()).isOne();
    }
    // On H2, a takeover deletes the row.
    assertThat(storedResults()).isEqualTo(setup.vendor() == Vendor.H2 ? 1 : 2);
    thrown(DuplicateRequestException.class, () -> once(A));

    try (SqlSession session = factory.openSession(true)) {
      assertThat(DedupKeys.of(session).purge()).isZero();
    }
    assertThat(storedResults()).isOne();
    assertThat(once(DedupKey.of("create-order", "live"))).isEqualTo("run 3");
    assertOrdersAndKeys(4, 2);
  }
}
