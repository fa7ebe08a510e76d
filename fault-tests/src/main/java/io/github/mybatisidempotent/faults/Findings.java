package io.github.mybatisidempotent.faults;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** The violations that a check has found, with the requests or rows concerned. */
final class Findings {
  final Map<Violation, List<String>> found = new EnumMap<>(Violation.class);

  void expect(boolean holds, Violation otherwise, String subject) {
    if (!holds) {
      report(otherwise, subject);
    }
  }

  void expectOne(List<?> rows, String subject) {
    expect(rows.size() == 1, rows.isEmpty() ? Violation.LOST : Violation.DOUBLED, subject);
  }

  void report(Violation violation, String subject) {
    found.computeIfAbsent(violation, first -> new ArrayList<>()).add(subject);
  }
}
