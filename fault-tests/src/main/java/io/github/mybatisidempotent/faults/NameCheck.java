package io.github.mybatisidempotent.faults;

import io.github.mybatisidempotent.faults.Request.Kind;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/** Checks the upserts and the unique inserts, which have no key: each name has one row. */
final class NameCheck {
  private static final String COLUMNS = "SELECT name, request_id, amount, id";

  /** One leg of a request. */
  private record Write(Request request, int leg) {
    boolean made(Row row) {
      return row.text(1).equals(request.itemId(leg))
          && row.number(2) == request.legs().get(leg).amount();
    }
  }

  /** A row, and all the writes of its name. */
  private record Named(String subject, Row row, List<Write> writes) {}

  private final History history;
  private final Findings findings;

  NameCheck(History history, Findings findings) {
    this.history = history;
    this.findings = findings;
  }

  void check(TestDatabase database) {
    match(Kind.UPSERT, Row.all(database, COLUMNS + ", version FROM profile"))
        .forEach(this::checkUpserts);
    checkInserts(Kind.SIGNUP, Row.all(database, COLUMNS + " FROM subscriber"));
    checkInserts(Kind.BOOKING, Row.all(database, COLUMNS + " FROM booking"));
  }

  private List<Named> match(Kind kind, List<Row> table) {
    Map<Long, List<Write>> writesByName = new HashMap<>();
    for (Request request : history.requests(kind).toList()) {
      for (int leg = 0; leg < request.legs().size(); leg++) {
        writesByName
            .computeIfAbsent((long) request.legs().get(leg).row(), name -> new ArrayList<>())
            .add(new Write(request, leg));
      }
    }
    Map<Long, List<Row>> rowsByName =
        table.stream()
            .collect(
                Collectors.groupingBy(row -> row.number(0), HashMap::new, Collectors.toList()));
    List<Named> matched = new ArrayList<>();
    writesByName.forEach(
        (name, writes) -> {
          String subject = kind + " " + name;
          List<Row> rows = Objects.requireNonNullElse(rowsByName.remove(name), List.of());
          findings.expectOne(rows, subject);
          for (Row row : rows) {
            findings.expect(
                writes.stream().anyMatch(write -> write.made(row)),
                Violation.WRONG_AMOUNT,
                subject);
            matched.add(new Named(subject, row, writes));
          }
        });
    rowsByName.keySet().forEach(name -> findings.report(Violation.UNASKED, kind + " " + name));
    return matched;
  }

  /**
   * Each answered upsert has written the row, and one in doubt may have. The first made version 0.
   */
  private void checkUpserts(Named named) {
    long sure = 0;
    long unsure = 0;
    for (Write write : named.writes) {
      for (Answer answer : history.answers(write.request)) {
        sure++;
        findings.expect(
            answer.applied() == write.request.legs().size()
                && answer.values().get(write.leg) == named.row.number(3),
            Violation.WRONG_ANSWER,
            write.request.id());
      }
      unsure += history.doubts(write.request);
    }
    long written = named.row.number(4) + 1;
    findings.expect(
        sure <= written && written <= sure + unsure, Violation.WRONG_VERSION, named.subject);
  }

  /** A request was told of exactly the rows that are its own, unless an answer was lost. */
  private void checkInserts(Kind kind, List<Row> table) {
    Map<String, Integer> owned = new HashMap<>();
    for (Named named : match(kind, table)) {
      named.writes.stream()
          .filter(write -> write.made(named.row))
          .forEach(write -> owned.merge(write.request.id(), 1, Integer::sum));
    }
    for (Request request : history.requests(kind).toList()) {
      int told = history.answers(request).stream().mapToInt(Answer::applied).sum();
      int own = owned.getOrDefault(request.id(), 0);
      findings.expect(
          told == own || (told == 0 && history.doubts(request) > 0),
          Violation.WRONG_ANSWER,
          request.id());
    }
  }
}
