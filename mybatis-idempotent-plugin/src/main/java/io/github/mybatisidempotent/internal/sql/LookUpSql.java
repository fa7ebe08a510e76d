package io.github.mybatisidempotent.internal.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * A query of ours on one table, as other plugins have left it. Immutable.
 *
 * @param label what qualifies the table's columns: its alias, or else the last part of its name
 * @param condition all after WHERE, but for any order or limit that a plugin has added
 * @param offsets where each of the condition's placeholders stands in its text
 */
public record LookUpSql(String label, Fragment condition, List<Integer> offsets) {
  /**
   * Reads {@code SELECT ... FROM table WHERE ...}.
   *
   * @throws UnsafeSqlException for any other SQL
   */
  public static LookUpSql read(String sql, Syntax syntax) {
    return Readings.agreed(sql, syntax, LookUpSql::read);
  }

  /** Every word of some SQL that could be a column, as written. */
  public static List<String> names(String sql, Syntax syntax) {
    return Readings.agreed(sql, syntax, t -> Condition.names(t, new Span(0, t.size())));
  }

  /** The table to select from, if the query is to go to {@code real} whatever it names. */
  public String from(String real) {
    return real.equals(label) ? real : real + " " + label;
  }

  /** The condition, with SQL around some placeholders, which count from the query's first. */
  public Fragment condition(Map<Integer, Around> wrapped) {
    StringBuilder text = new StringBuilder(condition.sql());
    for (int i = offsets.size() - 1; i >= 0; i--) {
      Around around = wrapped.get(condition.first() + i);
      if (around != null) {
        text.replace(offsets.get(i), offsets.get(i) + 1, around.before() + "?" + around.after());
      }
    }
    return new Fragment(text.toString(), condition.first(), offsets.size(), Fragment.Form.OTHER);
  }

  private static LookUpSql read(Tokens t) {
    int end = Outline.end(t);
    int name = t.find(0, end, i -> t.is(i, "FROM")) + 1;
    int where = t.find(name, end, i -> t.is(i, "WHERE"));
    int alias = t.nameEnd(name) + (t.is(t.nameEnd(name), "AS") ? 1 : 0);
    Span condition = new Span(where + 1, t.find(where + 1, end, i -> Condition.startsTail(t, i)));
    if (!t.is(0, "SELECT")
        || !t.isName(name)
        || where - alias > 1
        || condition.isEmpty()
        || t.is(condition.to(), "UNION")) {
      throw t.refuse(
          0,
          "Another plugin has made the look-up for a matching row more than a query on one table",
          "Have that plugin leave this method alone, or use @UniqueInsert");
    }
    List<Integer> offsets = new ArrayList<>();
    for (int i = condition.from(); i < condition.to(); i++) {
      if (t.kind(i) == Kind.PLACEHOLDER) {
        offsets.add(t.start(i) - t.start(condition.from()));
      }
    }
    return new LookUpSql(t.text(where - 1), Fragment.of(t, condition), offsets);
  }
}
