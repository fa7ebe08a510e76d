package io.github.mybatisidempotent.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.faults.Checker.Violation;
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
    try (TestDatabase database = FaultRun.createDatabase(server)) {
      Settings settings = new Settings(1, 2, 800, Fault.mix(3, 1), LIMIT, true);

      assertThat(FaultRun.run(server, database, settings, folder)).containsOnlyKeys(Fault.values());

      History history = new History(folder);
      assertThat(history.requests).hasSizeGreaterThanOrEqualTo(800);
      assertThat(history.counts).containsKeys("ECHO", "RESUME");
      assertThat(Checker.check(history, database)).isEmpty();
    }
  }

  @Test
  void mappersWithoutAnnotationsFailTheCheck() throws Exception {
    try (TestDatabase database = FaultRun.createDatabase(server)) {
      FaultRun.run(
          server, database, new Settings(1, 2, 800, Fault.mix(3, 0), LIMIT, false), folder);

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
    try (TestDatabase database = FaultRun.createDatabase(server);
        WatchedPool pool = new WatchedPool(database.url(), 1, true, level, seen::add)) {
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
}
