package io.github.mybatisidempotent.internal.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * An {@code INSERT INTO t (columns) VALUES (row)} with nothing after it, whose values read nothing
 * but their placeholders. Its row can be repeated.
 *
 * @param table the name as written
 * @param body the SQL up to the end of the row
 * @param tail the SQL after it
 */
public record RowInsert(
    String table, List<Value> values, int placeholders, String body, String row, String tail) {
  private static final List<String> FUNCTIONS =
      List.of("COALESCE", "IFNULL", "LOWER", "UPPER", "CONCAT", "CAST");

  /**
   * One column's value.
   *
   * @param column the name as written
   * @param from the first of its placeholders
   * @param to the placeholder after its last
   * @param bare whether it is one placeholder and nothing else
   * @param hasNull whether it may be NULL although no placeholder is
   */
  public record Value(String column, int from, int to, boolean bare, boolean hasNull) {}

  /** Empty for SQL of any other form. */
  public static Optional<RowInsert> read(String sql, Syntax syntax) {
    return Readings.agreedOr(Optional.empty(), sql, syntax, RowInsert::read);
  }

  private static Optional<RowInsert> read(Tokens t) {
    if (!PlainValues.isPlainStatement(t, "INSERT")) {
      return Optional.empty();
    }
    InsertSql insert = InsertSql.read(t.sql, t.syntax);
    if (insert.rows().size() != 1 || insert.returnsRows()) {
      return Optional.empty();
    }
    String row = insert.rows().get(0).text().sql();
    String body = insert.body().sql();
    List<Fragment> fragments = insert.rows().get(0).values();
    if (!row.startsWith("(")
        || !body.endsWith(row)
        || fragments.size() != insert.columns().size()) {
      return Optional.empty();
    }
    List<Value> values = new ArrayList<>();
    for (Fragment fragment : fragments) {
      Tokens value = Lexer.lex(fragment.sql(), t.syntax, t.escapes);
      if (!isPlain(value)) {
        return Optional.empty();
      }
      values.add(
          new Value(
              insert.columns().get(values.size()),
              fragment.first(),
              fragment.first() + fragment.placeholders(),
              fragment.sql().equals("?"),
              IntStream.range(0, value.size())
                  .anyMatch(i -> value.is(i, "NULL") || value.is(i, "CAST"))));
    }
    return Optional.of(
        new RowInsert(
            insert.table(), values, insert.placeholders(), body, row, insert.tail().sql()));
  }

  private static boolean isPlain(Tokens t) {
    for (int i = 0; i < t.size(); ) {
      int end = PlainValues.end(t, i);
      boolean cast = t.is(i, ':') && t.is(i + 1, ':');
      if (end > i) {
        i = end;
      } else if (cast || t.is(i, "AS")) {
        i = t.nameEnd(cast ? i + 2 : i + 1); // The type
      } else if (PlainValues.isSymbol(t, i, "+-*(),")
          || (t.isAny(i, FUNCTIONS) && t.is(i + 1, '('))) {
        i++;
      } else {
        return false;
      }
    }
    return true;
  }

  /** The statement with its row there so many times. */
  public String repeated(int rows) {
    return repeated(rows, "");
  }

  /** The same, with a clause about duplicates. */
  public String repeated(int rows, String clause) {
    return body + ("," + row).repeat(rows - 1) + clause + tail;
  }
}
