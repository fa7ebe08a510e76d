package io.github.mybatisidempotent.example;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two processes on one MySQL. One is killed while it has transactions open. */
class KilledProcessTest {
  private static final int CLIENTS = 32;
  private static final int KEYS = 96;
  private static final int SENDS_EACH = 12;

  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final List<Process> processes = new ArrayList<>();

  @TempDir Path folder;

  @Test
  void everyKeyHasOneRowAndOneAnswer() throws Exception {
    try (TestDatabase db = TestDatabase.create(Vendor.MYSQL)) {
      try {
        start(db);
        start(db);
        race(db, List.of(ordersOf(0), ordersOf(1)));
      } finally {
        for (Process process : processes) {
          process.destroyForcibly().waitFor();
        }
      }
    }
  }

  private void race(TestDatabase db, List<URI> services) {
    // Keeps each first request in its transaction for a while, so that the kill meets some.
    db.execute(
        "CREATE TRIGGER slow AFTER INSERT ON idem_example_order FOR EACH ROW SET @slept = SLEEP(0.03)");
    Map<Integer, Set<String>> answers = new ConcurrentHashMap<>();
    AtomicInteger answeredByVictim = new AtomicInteger();
    AtomicInteger broken = new AtomicInteger();

    Race.run(
        CLIENTS,
        client -> {
          for (int i = 0; i < SENDS_EACH; i++) {
            // Four clients send each key, two to each process.
            int key = 1 + client / 4 * SENDS_EACH + i;
            HttpResponse<String> response;
            try {
              response = send(services.get(client % 2), key);
              if (client % 2 == 0 && answeredByVictim.incrementAndGet() == KEYS / 2) {
                processes.get(0).destroyForcibly().waitFor();
              }
            } catch (IOException e) {
              broken.incrementAndGet();
              response = send(services.get(1), key);
            }
            answers
                .computeIfAbsent(key, unused -> ConcurrentHashMap.newKeySet())
                .add(describe(response));
            Race.progress();
          }
        });

    assertThat(processes.get(0).isAlive()).isFalse();
    assertThat(broken).hasPositiveValue();
    List<List<Object>> rows = db.rows("SELECT quantity, id FROM idem_example_order");
    assertThat(rows).extracting(row -> row.get(0)).hasSize(KEYS).doesNotHaveDuplicates();
    for (List<Object> row : rows) {
      assertThat(answers.get((Integer) row.get(0)))
          .containsExactly(
              "201 /orders/%2$s {\"id\":%2$s,\"item\":\"tea\",\"quantity\":%1$s}"
                  .formatted(row.get(0), row.get(1)));
    }
    assertThat(db.number("SELECT COUNT(*) FROM idem_example_key")).isEqualTo(KEYS);
  }

  private static String describe(HttpResponse<String> response) {
    return response.statusCode()
        + " "
        + response.headers().firstValue("Location").orElse("")
        + " "
        + response.body();
  }

  /** Sends again while the first request is still running, as a client should. */
  private HttpResponse<String> send(URI orders, int key) throws IOException, InterruptedException {
    HttpRequest request =
        HttpRequest.newBuilder(orders)
            .timeout(Duration.ofMinutes(1))
            .headers("Content-Type", "application/json", "Idempotency-Key", "order-" + key)
            .POST(HttpRequest.BodyPublishers.ofString(Instance.order(key)))
            .build();
    HttpResponse<String> response = http.send(request, HttpResponse.BodyHandlers.ofString());
    for (int left = 3; response.statusCode() == 409 && left > 0; left--) {
      response = http.send(request, HttpResponse.BodyHandlers.ofString());
    }
    return response;
  }

  private void start(TestDatabase db) throws IOException {
    String dependencies = Files.readString(Path.of("target/classpath.txt")).strip();
    processes.add(
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx200m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                "target/classes" + File.pathSeparator + dependencies,
                ExampleApplication.class.getName(),
                "--spring.datasource.url=" + db.url(),
                "--server.port=0")
            .redirectErrorStream(true)
            .redirectOutput(log(processes.size()).toFile())
            .start());
  }

  /** Waits until the process has started. */
  private URI ordersOf(int process) throws IOException, InterruptedException {
    Pattern started =
        Pattern.compile("(?s)Tomcat started on port (\\d+) .*Started ExampleApplication");
    for (int left = 1200; left > 0; left--) {
      Matcher port = started.matcher(Files.readString(log(process)));
      if (port.find()) {
        return URI.create("http://127.0.0.1:" + port.group(1) + "/orders");
      }
      if (processes.get(process).waitFor(100, TimeUnit.MILLISECONDS)) {
        break;
      }
    }
    throw new AssertionError("The service did not start:\n" + Files.readString(log(process)));
  }

  private Path log(int process) {
    return folder.resolve(process + ".log");
  }
}
