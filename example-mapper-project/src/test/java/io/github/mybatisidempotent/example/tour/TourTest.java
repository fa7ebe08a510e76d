package io.github.mybatisidempotent.example.tour;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import org.junit.jupiter.api.Test;

class TourTest {
  private record Run(int status, String out, String err) {}

  private static Run tour(String... args) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    int status =
        new Tour(new PrintStream(out, true, UTF_8)).run(new PrintStream(err, true, UTF_8), args);
    return new Run(status, out.toString(UTF_8), err.toString(UTF_8));
  }

  private static void assertExact(Run run, String database) {
    assertThat(run.err()).isEmpty();
    assertThat(run.status()).isZero();
    assertThat(run.out().replaceAll("\\s+", " "))
        .containsSubsequence(
            "on " + database,
            "200 x UPDATE idem_example_account SET points = ?, version = version + 1 WHERE id = ?",
            "25 of 200 points arrived: 175 lost",
            "SET points = ?, version = version + 1 WHERE (id = ?) AND version = ?",
            "200 of 200 points arrived: 0 lost",
            "200 rows for 50 orders: 150 duplicated, 0 lost",
            "idem_example_key",
            " 50 x INSERT INTO idem_example_order",
            "50 rows for 50 orders: 0 duplicated, 0 lost, 150 resends refused");
  }

  @Test
  void runsOnEmbeddedH2() {
    assertExact(tour(), "H2");
  }

  @Test
  void runsOnMySqlBesideOtherTablesAndCountsWhatTheDatabaseHolds() {
    try (TestDatabase db = TestDatabase.create(Vendor.MYSQL)) {
      db.runScript(Vendor.MYSQL.schemaResource());
      String url = "--spring.datasource.url=" + db.url();
      assertExact(tour(url), "MySQL");
      assertThat(db.number("SELECT COUNT(*) FROM idempotent_key")).isZero();

      // The second run meets the first one's rows, and a database that drops the last point.
      db.execute(
          "CREATE TRIGGER cap BEFORE UPDATE ON idem_example_account FOR EACH ROW SET NEW.points = LEAST(NEW.points, 199)");
      Run second = tour(url);
      assertThat(second.out())
          .contains("199 of 200 points arrived: 1 lost", "50 rows for 50 orders: 0 duplicated");
      assertThat(second.err()).startsWith("FAILED");
      assertThat(second.status()).isOne();
    }
  }

  @Test
  void missingDatabaseIsOneLine() {
    String url;
    try (TestDatabase dropped = TestDatabase.create(Vendor.MYSQL)) {
      url = dropped.url();
    }
    Run run = tour("--spring.datasource.url=" + url);
    assertThat(run.err()).contains("Unknown database").hasLineCount(1);
    assertThat(run.status()).isOne();
  }
}
