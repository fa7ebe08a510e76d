package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import io.github.mybatisidempotent.internal.sql.Syntax;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a table asks of every state that a row passes through, beyond its columns' types. One
 * statement in the place of many skips the states in between. Names and texts are in lower case.
 *
 * @param bounds the CHECK constraints that only compare columns with numbers
 * @param others the texts of all other checks, and of the foreign keys
 * @param selfUpdating the definitions of the columns that any change of the row changes
 */
public record RowRules(List<Bound> bounds, List<String> others, List<String> selfUpdating) {
  private static final Pattern NOISE =
      Pattern.compile("::numeric|(?<=\\(\\d{1,18}\\))::(integer|bigint|smallint)|[()`\"]|,$");
  private static final Pattern FUNCTION = Pattern.compile("[\\w`\"]\\(");
  private static final Pattern BOUND = Pattern.compile("(\\w+) ([<>]=?) (-?\\d+(?:\\.\\d+)?)");
  private static final String CHECK = "check (";

  /** A check such as {@code stock >= 0}. */
  public record Bound(String column, String operator, BigDecimal value) {}

  /** Whether a rule that is no bound may read the column. */
  public boolean mayRead(String column) {
    // PostgreSQL lets a check pass the whole row to a function.
    return mentions(others, column) || others.stream().anyMatch(text -> text.contains(".*"));
  }

  public boolean mayUpdateItself(String column) {
    return mentions(selfUpdating, column);
  }

  private static boolean mentions(List<String> texts, String column) {
    Pattern name =
        Pattern.compile("(?<!\\w)" + Pattern.quote(column.toLowerCase(Locale.ROOT)) + "(?!\\w)");
    return texts.stream().anyMatch(text -> name.matcher(text).find());
  }

  static @Nullable RowRules read(String table, Syntax syntax, Jdbc.Preparer preparer)
      throws SQLException {
    List<String> lines =
        syntax.isMySqlFamily() ? mySqlLines(table, preparer) : postgreSqlLines(table, preparer);
    if (lines == null) {
      return null;
    }
    RowRules rules = new RowRules(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    for (String written : lines) {
      String line = written.strip().toLowerCase(Locale.ROOT);
      if (line.contains("system versioning")) {
        return null; // It keeps each state.
      }
      if (line.contains("on update current_timestamp")) {
        rules.selfUpdating.add(line);
      }
      if (line.contains("foreign key (") || (line.contains(CHECK) && !rules.addBounds(line))) {
        rules.others.add(line);
      }
    }
    return rules;
  }

  /**
   * Brackets can be dropped where none is a function's and AND is the only operator between the
   * comparisons. A cast can be dropped only if it cannot round.
   */
  private boolean addBounds(String line) {
    String written = line.substring(line.indexOf(CHECK) + CHECK.length());
    if (FUNCTION.matcher(written).find()) {
      return false;
    }
    String check = NOISE.matcher(written).replaceAll("");
    for (String term : check.split(" and ", -1)) {
      Matcher bound = BOUND.matcher(term.strip());
      if (!bound.matches()) {
        return false;
      }
      bounds.add(new Bound(bound.group(1), bound.group(2), new BigDecimal(bound.group(3))));
    }
    return true;
  }

  /** One statement serves all releases of both servers, whose catalogs of checks differ. */
  private static @Nullable List<String> mySqlLines(String table, Jdbc.Preparer preparer)
      throws SQLException {
    try {
      return new Jdbc(preparer)
          .sql("SHOW CREATE TABLE " + table).query(row -> row.getString(2)).stream()
              .flatMap(String::lines)
              .toList();
    } catch (SQLException e) {
      if (Failure.isCutOff(e)) {
        throw e;
      }
      return null; // The user has rights only to some columns, or a proxy does not pass it.
    }
  }

  /** A partition may have checks of its own. */
  private static @Nullable List<String> postgreSqlLines(String table, Jdbc.Preparer preparer)
      throws SQLException {
    if (new Jdbc(preparer)
        .sql("SELECT 1 FROM pg_class WHERE relhassubclass AND oid = to_regclass(")
        .value(table)
        .sql(")")
        .exists()) {
      return null;
    }
    return new Jdbc(preparer)
        .sql(
            "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE contype IN ('c', 'f') AND conrelid = to_regclass(")
        .value(table)
        .sql(")")
        .query(row -> row.getString(1));
  }
}
