package io.github.mybatisidempotent.internal.sql;

import java.util.List;

/** Where the parts of one INSERT or REPLACE stand. */
final class InsertParts {
  static final List<String> MODIFIERS =
      List.of("LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "IGNORE");

  private final Tokens t;

  /** The table's name, with any alias. */
  final Span target;

  /** The bracket that opens the list of columns, or -1. */
  final int columnList;

  /** VALUES, SET, or the start of a query. */
  final int keyword;

  /** What follows the keyword, up to any clause about duplicates. */
  final Span source;

  /** Where ON DUPLICATE KEY or ON CONFLICT stands, or else the statement's end. */
  final int duplicates;

  /** Where RETURNING stands, or else the statement's end. */
  final int returning;

  InsertParts(Tokens t, int verb, int end) {
    this.t = t;
    // SQLite has INSERT OR REPLACE.
    int i = t.find(verb + (t.is(verb + 1, "OR") ? 3 : 1), end, k -> !t.isAny(k, MODIFIERS));
    int name = i + (t.is(i, "INTO") ? 1 : 0);
    if (!t.isName(name)) {
      throw t.refuse(name, "The INSERT has no table name where one is due", "Name the table");
    }
    i = t.nameEnd(name);
    i += t.is(i, "AS") && t.isName(i + 1) ? 2 : 0;
    target = new Span(name, i);
    i = t.is(i, "PARTITION") ? t.next(i + 1) : i;
    columnList = t.is(i, '(') && !t.startsQuery(i + 1) && !t.is(i + 1, '(') ? i : -1;
    i = columnList < 0 ? i : t.next(i);
    keyword = i + (t.is(i, "OVERRIDING") ? 3 : 0);
    returning = t.find(keyword, end, k -> Outline.isReturning(t, k));
    duplicates = t.find(keyword, end, k -> startsDuplicateClause(t, k));
    int to = Math.min(returning, duplicates);
    // MySQL can give the new row a name.
    source =
        new Span(
            keyword + 1, t.syntax == Syntax.MYSQL ? t.find(keyword, to, k -> t.is(k, "AS")) : to);
  }

  /** A join's ON may be followed by a column of either name. */
  static boolean startsDuplicateClause(Tokens t, int i) {
    return t.is(i, "ON")
        && ((t.is(i + 1, "DUPLICATE") && t.is(i + 2, "KEY"))
            || (t.is(i + 1, "CONFLICT")
                && (t.is(i + 2, '(') || t.is(i + 2, "DO") || t.is(i + 2, "ON"))));
  }

  boolean assigns() {
    return t.is(keyword, "SET");
  }

  /**
   * The rows of VALUES. Empty if there is none, or if it only starts a query, as with a UNION or a
   * LIMIT after it.
   */
  List<Span> rows() {
    List<Span> rows =
        t.is(keyword, "VALUES") || t.is(keyword, "VALUE") ? t.items(source) : List.of();
    for (Span row : rows) {
      if (!t.isBracketed(new Span(open(row), row.to())) || t.startsQuery(open(row) + 1)) {
        return List.of();
      }
    }
    return rows;
  }

  List<Span> columns() {
    return columnList < 0 ? List.of() : items(columnList);
  }

  List<Span> values(Span row) {
    return items(open(row));
  }

  private int open(Span row) {
    return t.is(row.from(), "ROW") ? row.from() + 1 : row.from();
  }

  private List<Span> items(int open) {
    List<Span> items = t.inside(open).isEmpty() ? List.of() : t.items(t.inside(open));
    for (Span item : items) {
      if (item.isEmpty()) {
        throw t.refuse(item.from(), "A list in the INSERT has an empty item", "Remove the comma");
      }
    }
    return items;
  }
}
