package io.github.mybatisidempotent.internal.sql;

import java.util.ArrayList;
import java.util.List;

/**
 * The parts of one INSERT. Immutable.
 *
 * @param table the table's name as written
 * @param label what qualifies the table's columns: its alias, or else its name
 * @param columns as written; empty if the statement names none
 * @param head all before the first row
 * @param rows empty if a query gives the rows
 * @param body all up to the place for a clause about duplicates
 * @param tail the rest: comments and RETURNING, but no semicolon
 */
public record InsertSql(
    String table,
    String label,
    List<String> columns,
    Fragment head,
    List<Row> rows,
    Fragment body,
    Fragment tail,
    boolean returnsRows) {

  /** One row of VALUES, or the assignments of INSERT ... SET. */
  public record Row(Fragment text, List<Fragment> values) {}

  /**
   * Reads an INSERT that has no way of its own with duplicates.
   *
   * @throws UnsafeSqlException for any other SQL
   */
  public static InsertSql read(String sql, Syntax syntax) {
    return Readings.agreed(sql, syntax, InsertSql::read);
  }

  public int placeholders() {
    return tail.first() + tail.placeholders();
  }

  private static InsertSql read(Tokens t) {
    int end = Outline.end(t);
    int verb = Outline.read(t, 0, end).verb();
    requirePlainInsert(t, verb, end);
    InsertParts parts = new InsertParts(t, verb, end);
    Span target = parts.target;
    String table = PlainValues.text(t, target.from(), t.nameEnd(target.from()));
    List<String> columns = new ArrayList<>();
    parts.columns().forEach(column -> columns.add(column(t, column)));
    List<Row> rows =
        parts.assigns()
            ? List.of(assignments(t, parts.source, columns))
            : parts.rows().stream()
                .map(
                    row ->
                        new Row(
                            Fragment.of(t, row),
                            parts.values(row).stream().map(v -> Fragment.of(t, v)).toList()))
                .toList();
    int cut = t.end(parts.returning - 1);
    return new InsertSql(
        table,
        t.nameEnd(target.from()) < target.to() ? t.text(target.last()) : table,
        columns,
        Fragment.between(t, 0, t.start(parts.keyword + 1)),
        rows,
        Fragment.between(t, 0, cut),
        Fragment.between(t, cut, t.start(end)),
        parts.returning < end);
  }

  private static void requirePlainInsert(Tokens t, int verb, int end) {
    int second = Outline.secondStatement(t, end);
    int other = second < t.size() ? second : Outline.nestedWrite(t);
    if (other >= 0) {
      throw t.refuse(
          other,
          "The SQL has a second statement, which would run or not apart from the INSERT",
          "Give each statement its own method, and call them in one transaction");
    }
    if (!t.is(verb, "INSERT")) {
      throw t.refuse(
          verb, "The statement is not an INSERT", "Write a plain INSERT, or remove the annotation");
    }
    if (!t.executable.avoid(new Span(verb, end))) {
      throw t.refuse(
          verb,
          "The INSERT has an executable comment, which the server may or may not run",
          "Write its content as plain SQL");
    }
    for (int i = verb + 1; t.isAny(i, InsertParts.MODIFIERS); i++) {
      if (t.is(i, "IGNORE") || t.is(i, "DELAYED")) {
        throw t.refuse(
            i,
            "The INSERT has " + t.text(i) + ", which hides errors",
            "Remove it; onDuplicate = SKIP passes over duplicates alone");
      }
    }
    int clause = t.find(verb, end, i -> InsertParts.startsDuplicateClause(t, i));
    if (clause < end) {
      throw t.refuse(
          clause,
          "The INSERT has its own ON " + t.text(clause + 1) + " clause",
          "Remove it and set onDuplicate, or remove the annotation");
    }
  }

  private static Row assignments(Tokens t, Span set, List<String> columns) {
    List<Fragment> values = new ArrayList<>();
    for (Assignment assignment : Assignment.read(t, set)) {
      if (assignment.inRow()) {
        throw t.refuse(set.from(), "The INSERT assigns a row of columns", "Assign each by itself");
      }
      columns.add(column(t, assignment.column()));
      values.add(Fragment.of(t, assignment.value()));
    }
    return new Row(Fragment.of(t, set), values);
  }

  /** To PostgreSQL, a.b and a[1] are parts of the column a. */
  private static String column(Tokens t, Span span) {
    if (t.nameEnd(span.from()) != span.to()
        || (t.syntax == Syntax.POSTGRESQL && span.length() > 1)) {
      throw t.refuse(
          span.from(),
          "The INSERT names something other than a whole column",
          "List whole columns");
    }
    return t.text(span.last());
  }
}
