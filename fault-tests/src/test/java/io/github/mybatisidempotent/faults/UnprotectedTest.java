package io.github.mybatisidempotent.faults;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.github.mybatisidempotent.faults.Request.Kind;
import io.github.mybatisidempotent.faults.Request.Style;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Sends one kind of request, with and without its protection. Each is sent twice, as after a lost
 * answer.
 */
class UnprotectedTest {
  private static final int REQUESTS = 36;

  @TempDir Path folder;

  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "@DedupInsert,       ORDER,    AUTOCOMMIT,  DOUBLED WRONG_ANSWER",
    "@VersionGuarded,    TRANSFER, TRANSACTION, WRONG_VERSION WRONG_BALANCE",
    "grouped inserts,    ORDER,    GROUPED,     DOUBLED WRONG_ANSWER",
    "grouped updates,    DEPOSIT,  GROUPED,     MONEY_NOT_CONSERVED",
    "grouped counts,     PURCHASE, GROUPED,     WRONG_STOCK",
    "@Idempotent,        PAYMENT,  AUTOCOMMIT,  DOUBLED WRONG_ANSWER MONEY_NOT_CONSERVED",
    "unannotated writer, BONUS,    TRANSACTION, WRONG_VERSION",
    "@ExpectRows,        PURCHASE, AUTOCOMMIT,  WRONG_STOCK",
    "upsert,             UPSERT,   AUTOCOMMIT,  WRONG_VERSION",
    "retries in turn,    DEPOSIT,  IN_TURN,     WRONG_VERSION MONEY_NOT_CONSERVED",
    "@UniqueInsert,      SIGNUP,   AUTOCOMMIT,  DOUBLED",
    "@InsertIfAbsent,    BOOKING,  AUTOCOMMIT,  DOUBLED"
  })
  void checkerTellsTheTwoApart(String feature, Kind kind, Style style, String violations)
      throws Exception {
    assertThat(run(kind, style, true)).as(feature).isEmpty();
    assertThat(run(kind, style, false).stream().map(Enum::name)).contains(violations.split(" "));
  }

  private Set<Violation> run(Kind kind, Style style, boolean guarded) throws Exception {
    Path logs = Files.createDirectory(folder.resolve(Boolean.toString(guarded)));
    Workload workload = new Workload("c0", 1, REQUESTS);
    try (TestDatabase database = TestDatabase.create(Vendor.H2);
        HikariDataSource transactional = new HikariDataSource();
        ClientLog log = new ClientLog(ClientLog.of(logs, 0))) {
      // Enough stock for some purchases, and too little for others.
      Bank.create(database, 400, guarded);
      transactional.setJdbcUrl(database.url());
      transactional.setAutoCommit(false);
      try (Sender sender = new Sender(log, guarded, database.dataSource(), transactional)) {
        List<Request> sent = new ArrayList<>();
        while (sent.size() < REQUESTS) {
          List<Request> together = workload.next(kind, style);
          Race.run(together.size(), thread -> sender.send(together.get(thread)));
          sent.addAll(together);
        }
        for (Request request : sent) {
          sender.echo(request);
        }
      }
      return Checker.check(new History(logs), database).keySet();
    }
  }
}
