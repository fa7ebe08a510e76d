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

  private static final List<String> MODIFIERS =
      List.of("LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "IGNORE");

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
    int i = t.find(verb + 1, end, k -> !t.isAny(k, MODIFIERS));
    i += t.is(i, "INTO") ? 1 : 0;
    if (!t.isName(i)) {
      throw t.refuse(i, "The INSERT has no table name where one is due", "Name the table");
    }
    String table = name(t, i);
    String label = table;
    i = t.nameEnd(i);
    if (t.is(i, "AS") && t.isName(i + 1)) {
      label = t.text(i + 1);
      i += 2;
    }
    i = t.is(i, "PARTITION") ? t.next(i + 1) : i;
    List<String> columns = new ArrayList<>();
    if (t.is(i, '(') && !t.startsQuery(i + 1) && !t.is(i + 1, '(')) {
      for (Span column : items(t, i)) {
        columns.add(column(t, column));
      }
      i = t.next(i);
    }
    i += t.is(i, "OVERRIDING") ? 3 : 0;

    int returning = t.find(i, end, k -> Outline.isReturning(t, k));
    Span source = new Span(i + 1, rowAlias(t, i, returning));
    List<Row> rows = List.of();
    if (t.is(i, "SET")) {
      rows = List.of(assignments(t, source, columns));
    } else if (t.is(i, "VALUES") || t.is(i, "VALUE")) {
      rows = rows(t, source);
    }
    int cut = t.end(returning - 1);
    return new InsertSql(
        table,
        label,
        columns,
        Fragment.between(t, 0, t.start(i + 1)),
        rows,
        Fragment.between(t, 0, cut),
        Fragment.between(t, cut, t.start(end)),
        returning < end);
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
    for (int i = verb + 1; t.isAny(i, MODIFIERS); i++) {
      if (t.is(i, "IGNORE") || t.is(i, "DELAYED")) {
        throw t.refuse(
            i,
            "The INSERT has " + t.text(i) + ", which hides errors",
            "Remove it; onDuplicate = SKIP passes over duplicates alone");
      }
    }
    int clause = t.find(verb, end, i -> startsDuplicateClause(t, i));
    if (clause < end) {
      throw t.refuse(
          clause,
          "The INSERT has its own ON " + t.text(clause + 1) + " clause",
          "Remove it and set onDuplicate, or remove the annotation");
    }
  }

  /** A join's ON may be followed by a column of either name. */
  private static boolean startsDuplicateClause(Tokens t, int i) {
    return t.is(i, "ON")
        && ((t.is(i + 1, "DUPLICATE") && t.is(i + 2, "KEY"))
            || (t.is(i + 1, "CONFLICT")
                && (t.is(i + 2, '(') || t.is(i + 2, "DO") || t.is(i + 2, "ON"))));
  }

  /** Where MySQL's name for the new row starts, or else {@code to}. */
  private static int rowAlias(Tokens t, int from, int to) {
    return t.syntax == Syntax.MYSQL ? t.find(from, to, i -> t.is(i, "AS")) : to;
  }

  /** Empty if VALUES only starts a query, as with a UNION or a LIMIT after it. */
  private static List<Row> rows(Tokens t, Span source) {
    List<Row> rows = new ArrayList<>();
    for (Span row : t.items(source)) {
      int open = t.is(row.from(), "ROW") ? row.from() + 1 : row.from();
      if (!t.isBracketed(new Span(open, row.to())) || t.startsQuery(open + 1)) {
        return List.of();
      }
      rows.add(
          new Row(
              Fragment.of(t, row), items(t, open).stream().map(v -> Fragment.of(t, v)).toList()));
    }
    return rows;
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

  private static List<Span> items(Tokens t, int open) {
    List<Span> items = t.inside(open).isEmpty() ? List.of() : t.items(t.inside(open));
    for (Span item : items) {
      if (item.isEmpty()) {
        throw t.refuse(item.from(), "A list in the INSERT has an empty item", "Remove the comma");
      }
    }
    return items;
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

  private static String name(Tokens t, int from) {
    return PlainValues.text(t, from, t.nameEnd(from));
  }
}
