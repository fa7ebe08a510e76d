package io.github.mybatisidempotent.example;

import static io.github.mybatisidempotent.example.Instance.delta;
import static io.github.mybatisidempotent.example.Instance.order;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.example.Instance.Reply;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Two services that share only a MySQL database, with half of the clients on each. */
class TwoInstancesTest {
  private static final int CLIENTS = 8;
  private static final List<Instance> instances = new ArrayList<>();
  private static TestDatabase db;

  @BeforeAll
  static void start() {
    db = TestDatabase.create(Vendor.MYSQL);
    instances.add(new Instance(db));
    instances.add(new Instance(db));
  }

  @AfterAll
  static void stop() {
    instances.forEach(Instance::close);
    if (db != null) {
      db.close();
    }
  }

  private static Instance serviceOf(int client) {
    return instances.get(client % 2);
  }

  @Test
  void everyResendGetsTheIdOfTheOneOrder() {
    int orders = 40;
    Set<List<Object>> answers = ConcurrentHashMap.newKeySet();
    AtomicInteger firsts = new AtomicInteger();
    Race.run(
        CLIENTS,
        client -> {
          for (int i = 1; i <= orders; i++) {
            Reply reply = serviceOf(client).post("/orders", "order-" + i, order(i));
            assertThat(reply.status()).isEqualTo(201);
            answers.add(List.of(reply.number("id"), i));
            if (reply.header("Idempotent-Replayed") == null) {
              firsts.incrementAndGet();
            }
            Race.progress();
          }
        });

    assertThat(firsts).hasValue(orders);
    assertThat(db.rows("SELECT id, quantity FROM idem_example_order"))
        .hasSize(orders)
        .containsExactlyInAnyOrderElementsOf(answers);
  }

  @Test
  void editsAndResentAdditionsOnOneAccountAddUp() throws Exception {
    int each = 10;
    String path = serviceOf(0).newAccount(0);
    Race.run(
        CLIENTS,
        client -> {
          Instance service = serviceOf(client);
          for (int i = 0; i < each; i++) {
            // Two neighbours send the same key, one to each instance.
            String key = "add-" + client / 2 + "-" + i;
            assertThat(service.post(path + "/points", key, delta(1000)).status()).isEqualTo(200);
            addOneByEditing(service, path);
            Race.progress();
          }
        });

    int additions = CLIENTS / 2 * each;
    int edits = CLIENTS * each;
    Reply account = serviceOf(1).get(path);
    assertThat(account.number("points")).isEqualTo(additions * 1000L + edits);
    assertThat(account.header("ETag")).isEqualTo("\"" + (additions + edits) + "\"");
  }

  private static void addOneByEditing(Instance service, String path) throws Exception {
    int status;
    do {
      Reply read = service.get(path);
      status = service.put(path, read.header("ETag"), read.number("points") + 1).status();
    } while (status == 412);
    assertThat(status).isEqualTo(200);
  }

  @Test
  void oneEditWinsATagAndEveryEditWinsAStar() throws Exception {
    String path = serviceOf(0).newAccount(0);
    assertThat(statuses(client -> serviceOf(client).put(path, "\"0\"", client)))
        .containsOnlyOnce(200)
        .containsOnly(200, 412);
    assertThat(statuses(client -> serviceOf(client).put(path, "*", client))).containsOnly(200);
    assertThat(statuses(client -> serviceOf(client).send("DELETE", path, "", "If-Match", "*")))
        .containsOnlyOnce(204)
        .containsOnly(204, 404);
  }

  @Test
  void withdrawalsStopAtZero() throws Exception {
    String path = serviceOf(0).newAccount(3);
    assertThat(
            statuses(
                client -> serviceOf(client).post(path + "/points", "take-" + client, delta(-1))))
        .containsOnly(200, 409)
        .filteredOn(status -> status == 200)
        .hasSize(3);
    // Each rollback frees the key for those who wait, which MySQL settles with deadlocks.
    assertThat(statuses(client -> serviceOf(client).post(path + "/points", "too-much", delta(-1))))
        .containsOnly(409);
    assertThat(serviceOf(1).get(path).number("points")).isZero();
  }

  private interface Request {
    Reply send(int client) throws Exception;
  }

  private static List<Integer> statuses(Request request) {
    Queue<Integer> statuses = new ConcurrentLinkedQueue<>();
    Race.run(CLIENTS, client -> statuses.add(request.send(client).status()));
    return List.copyOf(statuses);
  }
}
