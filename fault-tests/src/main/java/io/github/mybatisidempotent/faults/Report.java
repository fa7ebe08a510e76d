package io.github.mybatisidempotent.faults;

import io.github.mybatisidempotent.faults.Request.Kind;
import io.github.mybatisidempotent.faults.Request.Style;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** The figures of a run on one database, under the names that docs/faults.md gives them. */
final class Report {
  private final Map<String, Object> figures = new LinkedHashMap<>();
  private final History history;

  Report(
      TestDatabase database,
      FaultRun.Outcome outcome,
      History history,
      Map<Violation, List<String>> violations,
      long seconds) {
    this.history = history;
    figures.put("Server", database.rows("SELECT version()").get(0));
    figures.put("Requests", history.requests.size());
    figures.put("Keys stored", database.number("SELECT COUNT(*) FROM idempotent_key"));
    figures.put("Faults that struck", outcome.struck().size());
    figures.put(
        "Faults that struck a group in flight",
        outcome.struck().stream().filter(Strike::atGroup).count());
    figures.put("Groups", outcome.groups().getCount());
    figures.put("Calls in those groups", outcome.groups().getSum());
    figures.put("Calls in the largest group", Math.max(0, outcome.groups().getMax()));
    putLines("Requests that a second thread or process sent too", "ECHO");
    putLines("Requests resent by a restarted client", "RESUME");
    figures.put(
        "Payments with several answers to compare",
        history.requests(Kind.PAYMENT).filter(each -> history.answers(each).size() > 1).count());
    figures.put(
        "Purchases refused", history.requests(Kind.PURCHASE).filter(history::isRefused).count());
    putLines("Attempts that StaleRetry repeated", "RETRY");
    for (Reason reason : Reason.values()) {
      putLines("Attempts that failed: " + reason.description, "FAIL " + reason);
    }
    figures.put(
        "Violations: lost, doubled or any other",
        violations.values().stream().mapToInt(List::size).sum());
    figures.put("Seconds", seconds);
    violations.forEach(
        (kind, subjects) ->
            figures.put(kind.name(), subjects.size() + ", such as " + subjects.get(0)));
    for (Kind kind : Kind.values()) {
      putRequests(kind.name(), request -> request.kind() == kind);
    }
    for (Style style : List.of(Style.GROUPED, Style.IN_TURN)) {
      putRequests(style.name(), request -> request.style() == style);
    }
    figures.putAll(
        outcome.struck().stream()
            .collect(Collectors.groupingBy(Strike::toString, TreeMap::new, Collectors.counting())));
  }

  @Override
  public String toString() {
    return figures.entrySet().stream()
        .map(figure -> "  " + figure.getKey() + ": " + format(figure.getValue()))
        .collect(Collectors.joining("\n"));
  }

  private void putLines(String name, String word) {
    figures.put(name, history.counts.getOrDefault(word, 0));
  }

  private void putRequests(String name, Predicate<Request> which) {
    List<Request> requests = history.requests.values().stream().filter(which).toList();
    long inDoubt = requests.stream().filter(request -> history.doubts(request) > 0).count();
    figures.put(
        name,
        format(requests.size()) + " requests, " + format(inDoubt) + " left in doubt by a fault");
  }

  private static String format(Object value) {
    return value instanceof Number n
        ? String.format(Locale.ROOT, "%,d", n.longValue())
        : value.toString();
  }
}
