package io.github.mybatisidempotent.faults;

import io.github.mybatisidempotent.fixtures.LocalServer;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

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
            Fault.mix(Math.max(1, requests / 2_000), Math.max(1, requests / 10_000)),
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
        TestDatabase database = FaultRun.createDatabase(server)) {
      Instant start = Instant.now();
      Map<Fault, Integer> struck = FaultRun.run(server, database, settings, folder);
      long seconds = Duration.between(start, Instant.now()).toSeconds();
      History history = new History(folder);
      Map<Checker.Violation, List<String>> violations = Checker.check(history, database);
      Map<String, Object> figures = new LinkedHashMap<>();
      figures.put("server", database.rows("SELECT version()").get(0));
      figures.put("seconds", seconds);
      figures.put("requests", history.requests.size());
      figures.put("keys", database.number("SELECT COUNT(*) FROM idempotent_key"));
      figures.put("faults", struck);
      figures.put("log lines", history.counts);
      figures.put("violations", violations.values().stream().mapToInt(List::size).sum());
      violations.forEach(
          (kind, subjects) ->
              figures.put(kind.name(), subjects.size() + ", such as " + subjects.get(0)));
      System.out.println(
          figures.entrySet().stream()
              .map(figure -> "  " + figure.getKey() + ": " + figure.getValue())
              .collect(Collectors.joining("\n", vendor + "\n", "")));
      return violations.isEmpty();
    } catch (Exception e) {
      System.err.println(vendor + " did not finish");
      e.printStackTrace(System.err);
      return false;
    }
  }
}
