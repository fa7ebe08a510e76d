package io.github.mybatisidempotent.example;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;

/** A running service on a free loopback port, and a client for it. */
final class Instance implements AutoCloseable {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  final ConfigurableApplicationContext beans;

  record Reply(HttpResponse<String> response) {
    int status() {
      return response.statusCode();
    }

    String header(String name) {
      return response.headers().firstValue(name).orElse(null);
    }

    JsonNode json() throws IOException {
      return JSON.readTree(response.body());
    }

    long number(String field) throws IOException {
      return json().required(field).longValue();
    }

    void assertProblem(int status, String detail) throws IOException {
      assertThat(status()).as(response.body()).isEqualTo(status);
      assertThat(header("Content-Type")).isEqualTo("application/problem+json");
      assertThat(number("status")).isEqualTo(status);
      assertThat(json().required("detail").asText()).contains(detail);
      assertThat(response.body())
          .doesNotContain("idem_example", "SQL", "Exception", "Mapper", "java.");
    }
  }

  Instance(TestDatabase db) {
    beans =
        SpringApplication.run(
            ExampleApplication.class,
            "--spring.datasource.url=" + db.url(),
            "--server.port=0",
            "--management.endpoints.web.exposure.include=versioncoverage",
            "--spring.main.banner-mode=off",
            "--logging.level.root=off");
  }

  /** Headers are names and values in turn. */
  Reply send(String method, String path, String body, String... headers) throws Exception {
    String port = beans.getEnvironment().getRequiredProperty("local.server.port");
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
            .timeout(Duration.ofMinutes(1))
            .method(method, HttpRequest.BodyPublishers.ofString(body));
    if (!List.of(headers).contains("Content-Type")) {
      request.header("Content-Type", "application/json");
    }
    if (headers.length > 0) {
      request.headers(headers);
    }
    return new Reply(http.send(request.build(), HttpResponse.BodyHandlers.ofString()));
  }

  Reply get(String path) throws Exception {
    return send("GET", path, "");
  }

  Reply post(String path, String key, String body) throws Exception {
    return send("POST", path, body, "Idempotency-Key", key);
  }

  Reply put(String path, String ifMatch, long points) throws Exception {
    return send("PUT", path, account(points), "If-Match", ifMatch);
  }

  /** Returns the path of a new account. */
  String newAccount(long points) throws Exception {
    Reply created = post("/accounts", newKey(), account(points));
    assertThat(created.status()).isEqualTo(201);
    return created.header("Location");
  }

  static String newKey() {
    return UUID.randomUUID().toString();
  }

  static String account(long points) {
    return "{\"owner\": \"Ada\", \"points\": " + points + "}";
  }

  static String order(int quantity) {
    return "{\"item\": \"tea\", \"quantity\": " + quantity + "}";
  }

  static String delta(int delta) {
    return "{\"delta\": " + delta + "}";
  }

  @Override
  public void close() {
    beans.close();
  }
}
