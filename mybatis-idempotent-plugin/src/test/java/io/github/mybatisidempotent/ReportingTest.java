package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.ibatis.logging.LogFactory;
import org.apache.ibatis.logging.nologging.NoLoggingImpl;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** What retries, exceptions and logs tell. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class ReportingTest extends Contract {

  private final StaleRetry retry = StaleRetry.defaults().backoff(Duration.ZERO, Duration.ZERO);

  @Test
  void retryStopsOnceTheSameVersionHasFailedTwice() {
    AtomicInteger attempts = new AtomicInteger();
    StaleVersionException e =
        stale(
            () ->
                retry.inTransaction(
                    factory,
                    session -> {
                      attempts.incrementAndGet();
                      return mapper(session, Accounts.class).addPoints(1, 1, 6);
                    }));
    assertThat(attempts).hasValue(2);
    assertThat(e.getSuppressed()).singleElement().isInstanceOf(StaleVersionException.class);
  }

  @Test
  void retryGoesOnIfAnotherRowHadThatVersion() {
    assertThat(
            retry.<Integer, RuntimeException>call(
                attempt -> {
                  if (attempt < 3) {
                    rivalWrites(attempt);
                  }
                  return write(Accounts.class, m -> m.addPoints(attempt, 1, 7));
                }))
        .isOne();
    assertAccount(3, 301, 8);
  }

  @Test
  void ownRetryKeepsItsEarlierFailures() {
    SQLException last = new SQLException("last");
    spy.failNext("INSERT INTO orders", setup.deadlock());
    new FakeFramework(factory).onRetry = () -> spy.failNext("INSERT INTO orders", last);
    assertThatThrownBy(() -> write(Orders.class, m -> m.create(new Order("a", 1))))
        .hasRootCause(last);
    assertThat(last.getSuppressed())
        .singleElement()
        .extracting(Throwable::getMessage)
        .isEqualTo("deadlock");
  }

  @Test
  void jacksonWritesTheFactsOfEachException() {
    ObjectMapper json = new ObjectMapper();
    JsonNode stale =
        json.valueToTree(stale(() -> write(Accounts.class, m -> m.addPoints(1, 1, 6))));
    assertThat(
            List.of(
                "/expectedVersion",
                "/actualVersion",
                "/reason",
                "/conflicts/0/index",
                "/conflicts/0/actualVersion"))
        .map(path -> stale.at(path).asText())
        .containsExactly("6", "7", "CHANGED", "0", "7");

    write(Orders.class, m -> m.createOrReplay(new Order("a", 1)));
    JsonNode duplicate =
        json.valueToTree(
            catchThrowable(() -> write(Orders.class, m -> m.create(new Order("a", 1)))));
    JsonNode reused =
        json.valueToTree(
            catchThrowable(() -> write(Orders.class, m -> m.createOrReplay(new Order("a", 2)))));
    assertThat(List.of(duplicate, reused))
        .allSatisfy(
            node ->
                assertThat(List.of(node.at("/scope").asText(), node.at("/key/0").asText()))
                    .containsExactly("create-order", "a"));
    assertThat(Instant.parse(duplicate.at("/firstSeen").asText())).isAfter(Instant.EPOCH);
    assertThat(duplicate.at("/duplicates/0/key/0").asText()).isEqualTo("a");
  }

  /** Keeps what MyBatis logs, after the logger's name. */
  public static final class Kept extends NoLoggingImpl {
    static final List<String> LINES = Collections.synchronizedList(new ArrayList<>());
    private final String name;

    public Kept(String name) {
      super(name);
      this.name = name;
    }

    @Override
    public boolean isDebugEnabled() {
      return true;
    }

    @Override
    public void debug(String line) {
      LINES.add(name + " " + line);
    }
  }

  @Test
  void logShowsKeysAsTextUnderOurOwnPackage() {
    Kept.LINES.clear();
    LogFactory.useCustomLogging(Kept.class);
    try (SqlSession session = factory.openSession()) {
      DedupKeys.of(session).claim(DedupKey.of("import", "file-1"));
    } finally {
      LogFactory.useNoLogging();
    }
    assertThat(Kept.LINES)
        .anyMatch(
            line ->
                line.startsWith(
                    "io.github.mybatisidempotent.DedupKeys ==> Parameters: import(byte[]), s:file-1(byte[])"))
        .noneMatch(line -> line.contains("[B@"));
  }

  @Test
  void logHasOneLineForEachGuardedTable() {
    Kept.LINES.clear();
    LogFactory.useCustomLogging(Kept.class);
    try {
      write(OtherNamesTest.Guard.class, m -> m.save(7));
      write(OtherNamesTest.OfOrders.class, OtherNamesTest.OfOrders::set);
      write(OtherNamesTest.ThroughTable.class, OtherNamesTest.ThroughTable::set);
    } finally {
      LogFactory.useNoLogging();
    }
    String start = VersionCoverage.class.getName() + " Guarded table account (version): ";
    assertThat(Kept.LINES)
        .filteredOn(line -> line.contains("Guarded table"))
        .containsExactly(
            start + "1 checked, 0 raised, 0 exempt", start + "1 checked, 1 raised, 0 exempt");
  }
}
