package io.github.mybatisidempotent.faults;

import io.github.mybatisidempotent.fixtures.TestDatabase;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Checks the requests that have a key against their keys and rows. It reads the dedup table with
 * SQL, and knows from the storage format that a text key is {@code s:} and the text.
 */
final class KeyCheck {
  /** The other scopes leave no row of their own: a balance or the stock shows their writes. */
  private static final Map<String, String> ROWS_BY_SCOPE =
      Map.of(
          "order", "SELECT request_id, id, amount FROM orders",
          "payment", "SELECT request_id, id, amount FROM payment",
          "transfer", "SELECT request_id FROM receipt");

  private final History history;
  private final Findings findings;

  // Rows and keys go by scope and stored key, and are ticked off as requests account for them.
  private final Map<String, List<Row>> rows = new HashMap<>();
  private final Set<String> keys = new HashSet<>();

  KeyCheck(History history, Findings findings) {
    this.history = history;
    this.findings = findings;
  }

  void check(TestDatabase database) {
    ROWS_BY_SCOPE.forEach(
        (scope, sql) -> {
          for (Row row : Row.all(database, sql)) {
            rows.computeIfAbsent(key(scope, row.text(0)), key -> new ArrayList<>(1)).add(row);
          }
        });
    for (Row row : Row.all(database, "SELECT key_scope, key_value FROM idempotent_key")) {
      String key = row.text(0) + " " + row.text(1);
      keys.add(key);
      findings.expect(
          !ROWS_BY_SCOPE.containsKey(row.text(0)) || rows.containsKey(key),
          Violation.KEY_WITHOUT_WRITE,
          key);
    }
    rows.keySet()
        .forEach(key -> findings.expect(keys.contains(key), Violation.WRITE_WITHOUT_KEY, key));
    history.requests.values().forEach(this::checkRequest);
    Stream.concat(rows.keySet().stream(), keys.stream())
        .forEach(key -> findings.report(Violation.UNASKED, key));
  }

  private void checkRequest(Request request) {
    switch (request.kind()) {
      case ORDER -> takeRowOfEachLeg("order", request);
      case PAYMENT -> takeRowOfEachLeg("payment", request);
      case DEPOSIT -> takeKeyOfEachLeg("deposit", request);
      case TRANSFER -> takeRows(key("transfer", request.id()));
      case BONUS -> takeKey(key("bonus", request.id()));
      case PURCHASE -> {
        if (!history.isRefused(request)) {
          takeKeyOfEachLeg("purchase", request);
        }
      }
      case CANCELLED, UPSERT, SIGNUP, BOOKING -> {
        return;
      }
    }
    findings.expect(answersAgree(request), Violation.WRONG_ANSWER, request.id());
  }

  /** No answer need say "applied": the one that would have may have been lost. */
  private boolean answersAgree(Request request) {
    List<Answer> answers = history.answers(request);
    List<Integer> applied = answers.stream().map(Answer::applied).filter(n -> n != 0).toList();
    return answers.stream().map(Answer::values).distinct().count() <= 1
        && (applied.isEmpty()
            || applied.equals(List.of(request.legs().size()))
            || history.isRefused(request));
  }

  private void takeRowOfEachLeg(String scope, Request request) {
    for (int leg = 0; leg < request.legs().size(); leg++) {
      String key = key(scope, request.itemId(leg));
      for (Row row : takeRows(key)) {
        findings.expect(
            row.number(2) == request.legs().get(leg).amount(), Violation.WRONG_AMOUNT, key);
        for (Answer answer : history.answers(request)) {
          findings.expect(answer.values().get(leg) == row.number(1), Violation.WRONG_ANSWER, key);
        }
      }
    }
  }

  private void takeKeyOfEachLeg(String scope, Request request) {
    for (int leg = 0; leg < request.legs().size(); leg++) {
      takeKey(key(scope, request.itemId(leg)));
    }
  }

  private void takeKey(String key) {
    findings.expect(keys.remove(key), Violation.WRITE_WITHOUT_KEY, key);
  }

  private List<Row> takeRows(String key) {
    keys.remove(key);
    List<Row> own = Objects.requireNonNullElse(rows.remove(key), List.of());
    findings.expectOne(own, key);
    return own;
  }

  private static String key(String scope, String requestId) {
    return scope + " s:" + requestId;
  }
}
