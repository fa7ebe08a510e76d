package io.github.mybatisidempotent.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.RedisServer;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import io.github.mybatisidempotent.spring.KeyLockedException;
import java.io.BufferedReader;
import java.io.File;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class TwoProcessesTest {
  private static final int TOKENS = 20;

  private final List<TestDatabase> databases = new ArrayList<>();
  private RedisServer redis;
  private Process other;

  @AfterEach
  void stop() throws InterruptedException {
    if (other != null) {
      other.destroyForcibly().waitFor();
    }
    databases.forEach(TestDatabase::close);
    if (redis != null) {
      redis.close();
    }
  }

  /** One test, because starting the second JVM takes most of its time. */
  @Test
  void totalsAreExactAndAKilledHolderFreesItsLock() throws Exception {
    redis = RedisServer.start();
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path"),
                Contest.class.getName(),
                redis.url()));
    for (Vendor vendor : List.of(Vendor.MYSQL, Vendor.MARIADB, Vendor.POSTGRESQL)) {
      TestDatabase db = App.database(vendor);
      databases.add(db);
      db.execute("CREATE TABLE orders (amount INT)");
      command.addAll(List.of(db.url(), db.user(), db.password()));
    }
    other = new ProcessBuilder(command).redirectError(new File("/dev/null")).start();
    BufferedReader says = other.inputReader(UTF_8);
    PrintWriter tell = new PrintWriter(other.outputWriter(UTF_8), true);

    for (TestDatabase db : databases) {
      try (App app = new App(db.dataSource(), redis.url(), Contest.LEASE)) {
        List<String> tokens = Stream.generate(app::token).limit(TOKENS).toList();
        Race.run(1, thread -> assertThat(says.readLine()).isEqualTo("ready"));
        tell.println(String.join(" ", tokens));
        Contest.run(app, tokens);
        // No limit here: the other process ends if its own race hangs.
        assertThat(says.readLine()).isEqualTo("done");
        assertTotals(db);
      }
    }

    TestDatabase db = databases.get(databases.size() - 1);
    try (App app = new App(db.dataSource(), redis.url(), Contest.LEASE)) {
      tell.println("hold");
      Race.run(1, thread -> assertThat(says.readLine()).isEqualTo("holding"));
      Thread.sleep(2500); // Longer than the lease, which the holder has to renew.
      assertThatThrownBy(() -> app.guarded.brief(1)).isInstanceOf(KeyLockedException.class);
      other.destroyForcibly().waitFor();
      app.shop.addPoints(1, 0);
      assertTotals(db);
    }
  }

  private static void assertTotals(TestDatabase db) {
    assertThat(db.number("SELECT points FROM account"))
        .as("%s", db.vendor())
        .isEqualTo(2 * Contest.THREADS * Contest.CALLS);
    assertThat(db.number("SELECT COUNT(*) FROM orders")).as("%s", db.vendor()).isEqualTo(TOKENS);
  }
}
