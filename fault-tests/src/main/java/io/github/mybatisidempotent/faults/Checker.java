package io.github.mybatisidempotent.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.mybatisidempotent.fixtures.TestDatabase;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Compares the clients' logs with the tables. It uses nothing of the plugin: it reads the dedup
 * table with SQL, and knows from the storage format that a text key is {@code s:} and the text.
 */
final class Checker {
  /** The ways in which a run can be wrong. */
  enum Violation {
    UNANSWERED,
    LOST,
    DOUBLED,
    /** A row or a key that no request, or only a cancelled one, asked for. */
    UNASKED,
    /** Two answers said "applied", a bulk call applied a part, or an order got another's id. */
    WRONG_ANSWER,
    WRONG_AMOUNT,
    MONEY_NOT_CONSERVED,
    WRONG_BALANCE,
    WRONG_VERSION,
    KEY_WITHOUT_WRITE,
    WRITE_WITHOUT_KEY,
    CHANGED_CONNECTION,
    UNEXPECTED_FAILURE
  }

  private record Row(long id, long amount) {}

  private final History history;
  private final TestDatabase database;
  private final Map<Violation, List<String>> found = new EnumMap<>(Violation.class);

  // Rows and keys go by scope and stored key, and are ticked off as requests account for them.
  private final Map<String, List<Row>> rows = new HashMap<>();
  private final Set<String> keys = new HashSet<>();

  private final long[] changes = new long[Bank.ACCOUNTS];
  private final long[] writes = new long[Bank.ACCOUNTS];
  private long deposited;

  private Checker(History history, TestDatabase database) {
    this.history = history;
    this.database = database;
  }

  /** Returns what is wrong, with the requests or accounts concerned. Empty for a sound run. */
  static Map<Violation, List<String>> check(History history, TestDatabase database) {
    Checker checker = new Checker(history, database);
    checker.readTables();
    checker.matchKeysAndRows();
    history.requests.values().forEach(checker::checkRequest);
    Stream.concat(checker.rows.keySet().stream(), checker.keys.stream())
        .forEach(key -> checker.report(Violation.UNASKED, key));
    checker.checkAccounts();
    history.changedConnections.forEach(
        state -> checker.report(Violation.CHANGED_CONNECTION, state));
    history.unexpectedFailures.forEach(id -> checker.report(Violation.UNEXPECTED_FAILURE, id));
    return checker.found;
  }

  private void readTables() {
    readRows("order", "SELECT request_id, id, amount FROM orders");
    readRows("transfer", "SELECT request_id, id, 0 FROM receipt");
    for (List<?> row : database.rows("SELECT key_scope, key_value FROM idempotent_key")) {
      keys.add(text(row.get(0)) + " " + text(row.get(1)));
    }
  }

  private void readRows(String scope, String sql) {
    for (List<?> row : database.rows(sql)) {
      rows.computeIfAbsent(key(scope, row.get(0)), key -> new ArrayList<>())
          .add(new Row(number(row.get(1)), number(row.get(2))));
    }
  }

  /** A deposit leaves no row of its own: its account's balance and version show its write. */
  private void matchKeysAndRows() {
    keys.stream()
        .filter(key -> !key.startsWith("deposit ") && !rows.containsKey(key))
        .forEach(key -> report(Violation.KEY_WITHOUT_WRITE, key));
    rows.keySet().stream()
        .filter(key -> !keys.contains(key))
        .forEach(key -> report(Violation.WRITE_WITHOUT_KEY, key));
  }

  private void checkRequest(Request request) {
    List<History.Ack> acks = history.acks.getOrDefault(request.id(), List.of());
    expect(!acks.isEmpty(), Violation.UNANSWERED, request.id());
    // No answer need say "applied": the one that would have may have been lost.
    List<Integer> applied = acks.stream().map(History.Ack::applied).filter(n -> n != 0).toList();
    expect(
        applied.isEmpty() || applied.equals(List.of(request.legs().size())),
        Violation.WRONG_ANSWER,
        request.id());
    switch (request.kind()) {
      case ORDER -> checkOrder(request, acks);
      case DEPOSIT -> {
        for (int leg = 0; leg < request.legs().size(); leg++) {
          String key = key("deposit", request.itemId(leg));
          expect(keys.remove(key), Violation.WRITE_WITHOUT_KEY, key);
          deposited += request.legs().get(leg).amount();
        }
        book(request);
      }
      case TRANSFER -> {
        takeRows(key("transfer", request.id()));
        book(request);
      }
      case CANCELLED -> {}
    }
  }

  private void checkOrder(Request request, List<History.Ack> acks) {
    for (int leg = 0; leg < request.legs().size(); leg++) {
      String key = key("order", request.itemId(leg));
      for (Row row : takeRows(key)) {
        expect(row.amount == request.legs().get(leg).amount(), Violation.WRONG_AMOUNT, key);
        for (History.Ack ack : acks) {
          expect(ack.orderIds().get(leg) == row.id, Violation.WRONG_ANSWER, key);
        }
      }
    }
  }

  private List<Row> takeRows(String key) {
    keys.remove(key);
    List<Row> own = Objects.requireNonNullElse(rows.remove(key), List.of());
    expect(own.size() == 1, own.isEmpty() ? Violation.LOST : Violation.DOUBLED, key);
    return own;
  }

  private void book(Request request) {
    for (Request.Leg leg : request.legs()) {
      changes[leg.account()] += leg.amount();
      writes[leg.account()]++;
    }
  }

  private void checkAccounts() {
    long surplus = -Bank.ACCOUNTS * Bank.OPENING_BALANCE - deposited;
    for (List<?> row : database.rows("SELECT id, balance, version FROM account")) {
      int id = (int) number(row.get(0));
      long balance = number(row.get(1));
      surplus += balance;
      expect(
          balance == Bank.OPENING_BALANCE + changes[id], Violation.WRONG_BALANCE, "account " + id);
      expect(number(row.get(2)) == writes[id], Violation.WRONG_VERSION, "account " + id);
    }
    expect(surplus == 0, Violation.MONEY_NOT_CONSERVED, "off by " + surplus);
  }

  private void expect(boolean holds, Violation otherwise, String subject) {
    if (!holds) {
      report(otherwise, subject);
    }
  }

  private void report(Violation violation, String subject) {
    found.computeIfAbsent(violation, first -> new ArrayList<>()).add(subject);
  }

  private static String key(String scope, Object requestId) {
    return scope + " s:" + requestId;
  }

  private static String text(Object bytes) {
    return new String((byte[]) bytes, UTF_8);
  }

  private static long number(Object value) {
    return ((Number) value).longValue();
  }
}
