package io.github.mybatisidempotent.example;

import static io.github.mybatisidempotent.example.Instance.account;
import static io.github.mybatisidempotent.example.Instance.delta;
import static io.github.mybatisidempotent.example.Instance.newKey;
import static io.github.mybatisidempotent.example.Instance.order;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.example.Instance.Reply;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.web.ServerProperties;

@ParameterizedClass
@EnumSource(
    names = {"H2", "MYSQL"},
    value = Vendor.class)
class ServiceTest {
  private static TestDatabase db;
  private static Instance service;

  @Parameter Vendor vendor;

  @BeforeParameterizedClassInvocation
  static void start(Vendor vendor) {
    db =
        vendor == Vendor.H2
            ? TestDatabase.create(vendor, "MODE=MySQL")
            : TestDatabase.create(vendor);
    service = new Instance(db);
  }

  @AfterParameterizedClassInvocation
  static void stop() {
    if (service != null) {
      service.close();
      db.close();
      service = null;
    }
  }

  @Test
  void listensOnLoopback() {
    assertThat(service.beans.getBean(ServerProperties.class).getAddress().isLoopbackAddress())
        .isTrue();
  }

  @Test
  void actuatorShowsTheVersionCoverage() throws Exception {
    Reply coverage = service.get("/actuator/versioncoverage");

    assertThat(coverage.status()).isEqualTo(200);
    assertThat(coverage.json().required("sqlSessionFactory").toString())
        .contains("idem_example_account", "AccountMapper.update", "TourMapper.save");
  }

  @Test
  void editChangesTheTagAndTheOldTagIsStale() throws Exception {
    String path = service.newAccount(10);
    String tag = service.get(path).header("ETag");
    assertThat(service.send("GET", path, "", "If-None-Match", tag).status()).isEqualTo(304);

    Reply edited = service.put(path, tag, 20);
    assertThat(edited.status()).isEqualTo(200);
    assertThat(edited.header("ETag")).isNotEqualTo(tag);

    service.put(path, tag, 30).assertProblem(412, "Read again");
    service.send("DELETE", path, "", "If-Match", tag).assertProblem(412, "Read again");
    service.send("GET", path, "", "If-Match", tag).assertProblem(412, "Read again");
    service
        .send("POST", path + "/points", delta(1), "If-Match", tag, "Idempotency-Key", newKey())
        .assertProblem(412, "Read again");
    Reply now = service.get(path);
    assertThat(now.json()).isEqualTo(edited.json());
    assertThat(now.number("points")).isEqualTo(20);
    assertThat(now.header("ETag")).isEqualTo(edited.header("ETag"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"\"0\"", "*", "\"7\", \"0\"", "W/\"0\",\"0\"", ", \"a,b\" ,, \"0\","})
  void matchingHeaderAllowsTheEdit(String ifMatch) throws Exception {
    assertThat(service.put(service.newAccount(1), ifMatch, 2).number("points")).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "\"1\"",
        "W/\"0\"",
        "\"00\"",
        "\"*\"",
        "\"\"",
        "\"7\", \"8\"",
        "\"a,\",\"0,\"",
        ""
      })
  void otherTagsFailThePrecondition(String ifMatch) throws Exception {
    service.put(service.newAccount(1), ifMatch, 2).assertProblem(412, "If-Match");
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "\"0", "w/\"0\"", "*, \"0\"", "\"0\" \"1\"", "\"0\"x", "\"0 \""})
  void malformedIfMatchIsRefused(String ifMatch) throws Exception {
    service.put(service.newAccount(1), ifMatch, 2).assertProblem(400, "quotes");
  }

  @Test
  void longListOverSeveralLinesIsOneList() throws Exception {
    String path = service.newAccount(1);
    Reply reply =
        service.send(
            "PUT", path, account(2), "If-Match", "\"\",".repeat(2400), "If-Match", "\"0\"");
    assertThat(reply.status()).isEqualTo(200);
  }

  @Test
  void editsNeedIfMatch() throws Exception {
    String path = service.newAccount(1);
    service.send("PUT", path, account(2)).assertProblem(428, "If-Match");
    service.send("DELETE", path, "").assertProblem(428, "If-Match");
    assertThat(service.get(path).number("points")).isEqualTo(1);
  }

  @Test
  void deletedAccountIsNotFound() throws Exception {
    String path = service.newAccount(1);
    assertThat(service.send("DELETE", path, "", "If-Match", "\"0\"").status()).isEqualTo(204);

    service.get(path).assertProblem(404, "No such account");
    service.put(path, "\"0\"", 2).assertProblem(404, "No such account");
    service.put(path, "*", 2).assertProblem(404, "No such account");
    service.send("DELETE", path, "", "If-Match", "\"0\"").assertProblem(404, "No such account");
    service.post(path + "/points", newKey(), delta(1)).assertProblem(404, "No such account");
  }

  @Test
  void resentOrderGetsTheFirstAnswer() throws Exception {
    String key = newKey();
    long before = db.number("SELECT COUNT(*) FROM idem_example_order");
    Reply first = service.post("/orders", key, order(2));
    Reply again = service.post("/orders", '"' + key + '"', "{\"quantity\":2,\"item\":\"tea\"}");

    assertThat(List.of(first.status(), again.status())).containsOnly(201);
    assertThat(first.header("Idempotent-Replayed")).isNull();
    assertThat(again.header("Idempotent-Replayed")).isEqualTo("true");
    assertThat(again.json()).isEqualTo(first.json());
    assertThat(service.get(again.header("Location")).json()).isEqualTo(first.json());
    assertThat(db.number("SELECT COUNT(*) FROM idem_example_order")).isEqualTo(before + 1);
  }

  @Test
  void resentAccountGetsTheFirstAnswer() throws Exception {
    String key = newKey();
    Reply first = service.post("/accounts", key, account(5));
    assertThat(first.number("id")).isPositive();
    assertThat(service.post("/accounts", key, account(5)).json()).isEqualTo(first.json());
  }

  @Test
  void keyWithAnotherPayloadIsRefused() throws Exception {
    String key = newKey();
    String points = service.post("/accounts", key, account(1)).header("Location") + "/points";
    assertThat(service.post("/orders", key, order(1)).status()).isEqualTo(201);
    assertThat(service.post(points, key, delta(1)).status()).isEqualTo(200);

    service.post("/accounts", key, account(2)).assertProblem(422, "new key");
    service.post("/orders", key, order(2)).assertProblem(422, "new key");
    service.post(points, key, delta(2)).assertProblem(422, "new key");
    service.post(service.newAccount(1) + "/points", key, delta(1)).assertProblem(422, "new key");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "\"\"", "two words", "\"open", "a,b", "a\\b"})
  void malformedKeyIsRefused(String key) throws Exception {
    service.post("/orders", key, order(1)).assertProblem(400, "Idempotency-Key");
  }

  @Test
  void requestNeedsOneKeyOfAtMost255Characters() throws Exception {
    service.send("POST", "/orders", order(1)).assertProblem(400, "Idempotency-Key");
    service
        .send("POST", "/orders", order(1), "Idempotency-Key", "a", "Idempotency-Key", "b")
        .assertProblem(400, "one Idempotency-Key");
    service.post("/orders", "k".repeat(256), order(1)).assertProblem(400, "255");
    assertThat(service.post("/orders", "k".repeat(255), order(1)).status()).isEqualTo(201);
  }

  @Test
  void refusedWithdrawalFreesItsKeyAndAnAppliedOneIsNotJudgedAgain() throws Exception {
    String points = service.newAccount(3) + "/points";
    String key = newKey();
    service.post(points, key, delta(-5)).assertProblem(409, "between 0");
    service.post(points, newKey(), delta(2));

    assertThat(service.post(points, key, delta(-5)).number("points")).isZero();
    assertThat(service.post(points, key, delta(-5)).number("points")).isZero();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''                                         | one JSON object
          null                                       | one JSON object
          []                                         | one JSON object
          {"item": "tea"                             | one JSON object
          {"item": "tea", "quantity": 1} {}          | one JSON object
          {"item": "a", "item": "b", "quantity": 1}  | one JSON object
          {"item": "tea"}                            | quantity is required
          {"item": "tea", "quantity": 0}             | quantity must be at least 1
          {"item": "tea", "quantity": 1.9}           | quantity has the wrong type
          {"item": "tea", "quantity": "many"}        | quantity has the wrong type
          {"item": "tea", "quantity": 99999999999}   | quantity has the wrong type or is out of range
          {"item": " ", "quantity": 1}               | item must not be blank
          {"item": "\\u0000a", "quantity": 1}         | item must have no control
          {"item": "\\ud800", "quantity": 1}          | item must have no control
          """)
  void badBodyIsRefusedAndLeavesTheKeyFree(String body, String detail) throws Exception {
    String key = newKey();
    service.post("/orders", key, body).assertProblem(400, detail);
    assertThat(service.post("/orders", key, order(1)).header("Idempotent-Replayed")).isNull();
  }

  @Test
  void textUpToTheLimitIsStoredUnchanged() throws Exception {
    String item = "茶🍵'" + "x".repeat(96);
    Reply created = service.post("/orders", newKey(), order(1).replace("tea", item));
    assertThat(service.get(created.header("Location")).json().get("item").asText()).isEqualTo(item);
    service
        .post("/orders", newKey(), order(1).replace("tea", item + "x"))
        .assertProblem(400, "at most 100");
  }

  @Test
  void otherMistakesAreProblemsToo() throws Exception {
    service.put(service.newAccount(1), "*", -1).assertProblem(400, "points must be at least 0");
    service
        .put(service.newAccount(1), "*", Long.MAX_VALUE)
        .assertProblem(400, "points must be at most");
    service.get("/accounts/abc").assertProblem(400, "id");
    service.get("/orders/0").assertProblem(404, "No such order");
    service.get("/error").assertProblem(404, "No endpoint");
    service.send("POST", "/orders", order(1), "Accept", "text/xml").assertProblem(406, "json");
    service.send("DELETE", "/orders/1", "").assertProblem(405, "DELETE");
    service
        .send("POST", "/orders", order(1), "Content-Type", "text/plain")
        .assertProblem(415, "text/plain");
  }

  @Test
  void databaseFailureLeaksNoSqlAndLeavesTheKeyFree() throws Exception {
    String key = newKey();
    db.execute("ALTER TABLE idem_example_order RENAME TO away");
    try {
      service.post("/orders", key, order(1)).assertProblem(500, "send it again");
    } finally {
      db.execute("ALTER TABLE away RENAME TO idem_example_order");
    }
    assertThat(service.post("/orders", key, order(1)).header("Idempotent-Replayed")).isNull();
  }
}
