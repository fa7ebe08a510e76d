package io.github.mybatisidempotent.faults;

import io.github.mybatisidempotent.fixtures.TestDatabase;
import java.util.List;
import java.util.Map;

/** Compares the clients' logs with the tables. It uses nothing of the plugin. */
final class Checker {
  private Checker() {}

  /** Returns what is wrong, with the requests or rows concerned. Empty for a sound run. */
  static Map<Violation, List<String>> check(History history, TestDatabase database) {
    Findings findings = new Findings();
    for (Request request : history.requests.values()) {
      findings.expect(!history.answers(request).isEmpty(), Violation.UNANSWERED, request.id());
    }
    new KeyCheck(history, findings).check(database);
    TotalsCheck.checkAccounts(history, database, findings);
    TotalsCheck.checkStock(history, database, findings);
    new NameCheck(history, findings).check(database);
    history.changedConnections.forEach(
        state -> findings.report(Violation.CHANGED_CONNECTION, state));
    history.unexpectedFailures.forEach(id -> findings.report(Violation.UNEXPECTED_FAILURE, id));
    return findings.found;
  }
}
