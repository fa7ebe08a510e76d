package io.github.mybatisidempotent.internal.sql;

import java.util.List;

/**
 * Whether a write can succeed and yet find no row to write. It is read from any SQL.
 *
 * @param mayMiss false for an INSERT of values that writes them or fails
 * @param ignores whether it has MySQL's IGNORE, and so may fire a trigger for a row that it skips
 * @param statements how many the text holds; the other parts are of the first
 */
public record MissableSql(boolean mayMiss, boolean ignores, int statements) {
  private static final List<String> ROWS = List.of("VALUES", "VALUE", "SET");
  private static final List<String> QUERIES = List.of("SELECT", "USING", "ON");
  private static final List<String> CONDITIONS = List.of("NOTHING", "WHERE");

  public static MissableSql read(String sql, Syntax syntax) {
    return Readings.agreedOr(new MissableSql(true, true, 1), sql, syntax, MissableSql::read);
  }

  private static MissableSql read(Tokens t) {
    int verb = Outline.of(t).verb();
    int end = Outline.end(t);
    int rows = t.find(verb, end, i -> t.isAny(i, ROWS) || t.isAny(i, QUERIES));
    boolean ignores = t.find(verb, rows, i -> t.is(i, "IGNORE")) < rows;
    boolean sure =
        !t.is(verb, "UPDATE")
            && !t.is(verb, "DELETE")
            && !ignores
            && t.isAny(rows, ROWS)
            && t.find(rows, end, i -> t.isAny(i, CONDITIONS)) == end;
    int statements = 1;
    for (int i = end; i + 1 < t.size(); i++) {
      statements += t.is(i, ';') && !t.is(i + 1, ';') ? 1 : 0;
    }
    return new MissableSql(!sure, ignores, statements);
  }
}
