package io.github.mybatisidempotent.internal.sql;

import java.util.List;

/**
 * A write whose count says how many rows it matched.
 *
 * @param tables those that it may write, as it names them
 * @param pins the columns of its one table that WHERE sets equal to a constant
 * @param oneValuesRow whether it is an INSERT of one row of values
 * @param holdsWrite whether it has another write inside, which runs whatever the count is
 * @param joins whether one of its rows may be found several times by {@link #rows}
 */
public record CountedSql(
    String sql,
    Syntax syntax,
    String verb,
    List<String> tables,
    List<Condition.Equality> pins,
    boolean oneValuesRow,
    boolean holdsWrite,
    boolean joins,
    boolean returnsRows,
    int placeholders) {

  /**
   * Reads a write.
   *
   * @throws UnsafeSqlException if its count may be something else
   */
  public static CountedSql read(String sql, Syntax syntax) {
    return Readings.agreed(sql, syntax, CountedSql::read);
  }

  private static CountedSql read(Tokens t) {
    Outline outline = Outline.of(t);
    int verb = outline.verb();
    int end = Outline.end(t);
    List<Condition.Equality> pins = List.of();
    boolean joins = false;
    Outline.requireSingle(t, Outline.secondStatement(t, end));
    if (t.is(verb, "UPDATE") || t.is(verb, "DELETE")) {
      Clauses clauses = new Clauses(t);
      clauses.requireNoIgnore();
      TableList tables = new TableList(t, clauses);
      List<Table> written = Statements.written(clauses, tables);
      joins = tables.all().size() > 1 || !clauses.sources.isEmpty();
      if (written.size() == 1 && tables.portion().isEmpty()) {
        pins =
            Condition.equalities(
                t,
                clauses.where,
                name ->
                    name.length() == 1
                        || written.get(0).equals(tables.labelled(Name.of(t, name).qualifier())));
      }
    } else {
      requireCountedInsert(t, verb, end);
    }
    return new CountedSql(
        t.sql,
        t.syntax,
        Statements.verb(t.sql, t.syntax),
        Statements.targets(t.sql, t.syntax),
        pins,
        t.is(verb, "INSERT") && hasOneValuesRow(t, verb, end),
        Outline.nestedWrite(t) >= 0,
        joins,
        outline.returnsRows(t, end),
        t.placeholders());
  }

  private static void requireCountedInsert(Tokens t, int verb, int end) {
    if (!t.isAny(verb, Outline.WRITE_VERBS)) {
      throw t.refuse(
          verb,
          "The statement is no INSERT, UPDATE, DELETE or MERGE, so its count is not one of rows",
          "Write it as one of those, or remove the annotation");
    }
    int upsert = t.find(verb, end, i -> t.is(i, "DUPLICATE") && t.is(i + 1, "KEY"));
    if (upsert < end || t.is(verb, "REPLACE")) {
      throw t.refuse(
          upsert < end ? upsert : verb,
          "REPLACE and ON DUPLICATE KEY UPDATE count a row as 0, 1 or 2, so the count does not show how many matched",
          "Use an UPDATE or a plain INSERT, or @UniqueInsert in place of this annotation");
    }
  }

  private static boolean hasOneValuesRow(Tokens t, int verb, int end) {
    int values = t.find(verb, end, i -> t.is(i, "VALUES") || t.is(i, "SELECT"));
    if (!t.is(values, "VALUES") || !t.is(values + 1, '(')) {
      return false;
    }
    int after = t.next(values + 1);
    return after == end || t.is(after, "ON") || Outline.isReturning(t, after);
  }

  public boolean updates() {
    return verb.equals("UPDATE");
  }

  /** Whether its rows are new ones, or may be. */
  public boolean inserts() {
    return !updates() && !verb.equals("DELETE");
  }

  /**
   * For an UPDATE or a DELETE: a SELECT with a row for each that it matches. Where a count can
   * leave out unchanged rows, it also locks them.
   *
   * @throws UnsafeSqlException if no SELECT is sure to find the same rows
   */
  public Splice rows(String columns) {
    return Readings.agreed(sql, syntax, t -> ProbeSql.ofMatches(columns, new Clauses(t)));
  }
}
