package io.github.mybatisidempotent.faults;

import io.github.mybatisidempotent.fixtures.LocalServer;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** What {@code scripts/faults} runs: both databases at once, then a report on each. */
final class LongRun {
  private static final List<Vendor> VENDORS = List.of(Vendor.MYSQL, Vendor.POSTGRESQL);

  private LongRun() {}

  /** Arguments: folder, seed, requests per database, minutes. Exits with 1 on any violation. */
  public static void main(String[] args) {
    int requests = Integer.parseInt(args[2]);
    Settings settings =
        new Settings(
            Long.parseLong(args[1]),
            3,
            requests,
            Collections.nCopies(Math.max(1, requests / 100_000), Strike.hundred()).stream()
                .flatMap(List::stream)
                .toList(),
            Duration.ofMinutes(Long.parseLong(args[3])),
            true);
    // Every run ends and reports before any is judged.
    List<Boolean> sound =
        VENDORS.stream()
            .map(
                vendor ->
                    CompletableFuture.supplyAsync(
                        () -> run(vendor, settings, Path.of(args[0], vendor.name())),
                        task -> new Thread(task).start()))
            .toList()
            .stream()
            .map(CompletableFuture::join)
            .toList();
    System.exit(sound.contains(false) ? 1 : 0);
  }

  private static boolean run(Vendor vendor, Settings settings, Path folder) {
    try (LocalServer server = FaultRun.startServer(vendor);
        TestDatabase database = FaultRun.createDatabase(server, settings)) {
      Instant start = Instant.now();
      FaultRun.Outcome outcome = FaultRun.run(server, database, settings, folder);
      long seconds = Duration.between(start, Instant.now()).toSeconds();
      History history = new History(folder);
      Map<Violation, List<String>> violations = Checker.check(history, database);
      System.out.println(
          vendor + "\n" + new Report(database, outcome, history, violations, seconds));
      return violations.isEmpty();
    } catch (Exception e) {
      System.err.println(vendor + " did not finish");
      e.printStackTrace(System.err);
      return false;
    }
  }
}
