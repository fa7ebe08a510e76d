package io.github.mybatisidempotent.internal.sql;

import java.util.ArrayList;
import java.util.List;

/**
 * One column of a SET clause. A row assignment, {@code (a, b) = (1, 2)}, gives one for each column.
 *
 * @param column the name that is assigned, with any qualifier
 * @param value empty if the column has no expression of its own, as in {@code (a, b) = (SELECT
 *     ...)}
 * @param inRow whether it is part of a row assignment
 */
record Assignment(Span column, Span value, boolean inRow) {
  static List<Assignment> read(Tokens t, Span set) {
    List<Assignment> all = new ArrayList<>();
    for (Span item : t.items(set)) {
      int equals = t.find(item.from(), item.to(), i -> t.is(i, '='));
      if (equals == item.from() || equals >= item.last()) {
        throw t.refuse(
            item.from(),
            "The SET clause has an item that is not an assignment",
            "Write each item as column = value, with no comma after the last");
      }
      // An executable comment may hold a whole assignment with its comma, or a part of a value.
      if (!t.executable.joins(item.from() - 1, item.last())) {
        t.executable.requireOutside(new Span(item.from() - 1, equals + 1));
      }
      Span value = new Span(equals + 1, item.to());
      if (t.is(item.from(), '(')) {
        readRow(t, t.items(t.inside(item.from())), value, all);
      } else {
        all.add(new Assignment(column(t, item.from()), value, false));
      }
    }
    return all;
  }

  private static void readRow(Tokens t, List<Span> columns, Span value, List<Assignment> all) {
    Span row = t.is(value.from(), "ROW") ? new Span(value.from() + 1, value.to()) : value;
    List<Span> values =
        t.isBracketed(row) && !t.startsQuery(row.from() + 1)
            ? t.items(t.inside(row.from()))
            : List.of();
    for (int i = 0; i < columns.size(); i++) {
      Span own = values.size() == columns.size() ? values.get(i) : Span.EMPTY;
      all.add(new Assignment(column(t, columns.get(i).from()), own, true));
    }
  }

  private static Span column(Tokens t, int from) {
    if (!t.isName(from)) {
      throw t.refuse(from, "The SET clause has no column name where one is due", "Name the column");
    }
    // To PostgreSQL, a.b is the field b of the column a.
    return new Span(from, t.syntax == Syntax.POSTGRESQL ? from + 1 : t.nameEnd(from));
  }

  Name qualifier(Tokens t) {
    return column.length() == 1 ? Name.NONE : Name.of(t, column).qualifier();
  }
}
