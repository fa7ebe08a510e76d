package io.github.mybatisidempotent.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.zaxxer.hikari.HikariDataSource;
import io.github.mybatisidempotent.fixtures.LocalServer;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

@ParameterizedClass
@EnumSource(names = {"MYSQL", "POSTGRESQL"})
class FaultRunTest {
  private static final Duration LIMIT = Duration.ofMinutes(4);
  private static LocalServer server;

  @Parameter Vendor vendor;

  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  Path folder;

  @BeforeParameterizedClassInvocation
  static void startServer(Vendor vendor) {
    server = FaultRun.startServer(vendor);
  }

  @AfterParameterizedClassInvocation
  static void stopServer() {
    if (server != null) {
      server.close();
      server = null;
    }
  }

  @Test
  void everyRequestIsAppliedOnceUnderEveryFault() throws Exception {
    Settings settings = new Settings(1, 2, 800, faults(), LIMIT, true);
    try (TestDatabase database = FaultRun.createDatabase(server, settings)) {
      FaultRun.Outcome outcome = FaultRun.run(server, database, settings, folder);

      assertThat(outcome.struck()).extracting(Strike::fault).contains(Fault.values());
      assertThat(outcome.groups().getMax()).isGreaterThan(1);
      History history = new History(folder);
      assertThat(history.requests).hasSizeGreaterThanOrEqualTo(800);
      assertThat(history.requests.values())
          .extracting(Request::kind)
          .contains(Request.Kind.values());
      // The plugin's own error shows that what the proxy took for a group was one.
      assertThat(history.counts).containsKeys("ECHO", "RESUME", "RETRY", "FAIL GROUP_IN_DOUBT");
      assertThat(Checker.check(history, database)).isEmpty();
    }
  }

  @Test
  void clientsWithoutProtectionFailTheCheck() throws Exception {
    assumeTrue(vendor == Vendor.POSTGRESQL, "It tests the checker, for which one database will do");
    List<Strike> cuts = Fault.CUTS.stream().map(cut -> new Strike(cut, false)).toList();
    Settings settings = new Settings(1, 1, 300, cuts, LIMIT, false);
    try (TestDatabase database = FaultRun.createDatabase(server, settings)) {
      FaultRun.run(server, database, settings, folder);

      assertThat(Checker.check(new History(folder), database))
          .containsKeys(
              Violation.DOUBLED,
              Violation.WRONG_ANSWER,
              Violation.MONEY_NOT_CONSERVED,
              Violation.WRITE_WITHOUT_KEY);
    }
  }

  @Test
  void aConnectionThatGoesBackChangedIsSeen() throws Exception {
    List<String> seen = new ArrayList<>();
    int level = Connection.TRANSACTION_READ_COMMITTED;
    try (TestDatabase database = server.createDatabase();
        HikariDataSource pool = WatchedPool.open(database.url(), 1, true, level, seen::add)) {
      pool.setConnectionTimeout(LIMIT.toMillis());
      pool.getConnection().close();
      try (Connection connection = pool.getConnection()) {
        connection.setAutoCommit(false);
      }
      try (Connection connection = pool.getConnection()) {
        connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
      }
      try (Connection connection = pool.getConnection()) {
        connection.createStatement().execute("BEGIN");
      }
    }

    assertThat(seen)
        .containsExactly(
            "autocommit=false open=false isolation=2",
            "autocommit=true open=false isolation=8",
            "autocommit=true open=true isolation=2");
  }

  /** Each kind once. The kills take long, so they come only at a group. */
  private static List<Strike> faults() {
    return Strike.hundred().stream()
        .distinct()
        .filter(strike -> strike.atGroup() || !strike.fault().name().startsWith("KILL"))
        .toList();
  }
}
