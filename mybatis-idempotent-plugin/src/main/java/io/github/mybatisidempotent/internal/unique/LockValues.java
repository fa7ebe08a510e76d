package io.github.mybatisidempotent.internal.unique;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.sql.Around;
import io.github.mybatisidempotent.internal.sql.Fragment;
import io.github.mybatisidempotent.internal.sql.InsertSql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The values that one call locks, by column: those that it seeks, and those that it inserts. The
 * database brings each to a canonical form, since only it knows what its types and collations take
 * as equal.
 */
record LockValues(Map<String, byte[]> sought, Map<String, byte[]> inserted) {
  private static final Pattern ZEROS_AFTER_POINT = Pattern.compile("\\.0+$|(\\.\\d*[1-9])0+$");

  /** A column that can be part of a key, and what the condition sets it equal to. */
  record Term(Column column, Fragment value, Around canonical) {}

  /** A value for a term, and the SQL that binds it. */
  private record Operand(Term term, Fragment value, List<Setter> from) {}

  static LockValues read(
      Collection<Term> terms,
      TableShape table,
      InsertCall call,
      List<Setter> where,
      InsertSql insert)
      throws SQLException {
    List<Operand> operands = new ArrayList<>();
    terms.forEach(term -> operands.add(new Operand(term, term.value, where)));
    operands.addAll(otherInsertedValues(terms, table, where, insert, call.own.setters()));
    Map<String, byte[]> sought = new HashMap<>();
    Map<String, byte[]> inserted = new HashMap<>();
    List<byte @Nullable []> values = canonical(operands, call);
    for (int i = 0; i < operands.size(); i++) {
      byte[] value = values.get(i);
      String column = operands.get(i).term.column.name();
      if (value != null) {
        sought.putIfAbsent(column, value);
        inserted.put(column, value);
      } else if (i < terms.size()) {
        throw comparedWithNull(column);
      }
    }
    return new LockValues(sought, inserted);
  }

  private static InvalidGuardException comparedWithNull(String column) {
    return new InvalidGuardException(
        "The where compares "
            + column
            + " with NULL or with a value that is not of its type, so it would never match. Pass a value, or write IS NULL.");
  }

  /** A row may go in under another key than the one sought, as when a pair is sought reversed. */
  private static List<Operand> otherInsertedValues(
      Collection<Term> terms,
      TableShape table,
      List<Setter> where,
      InsertSql insert,
      List<Setter> rendered) {
    List<Operand> operands = new ArrayList<>();
    if (insert.rows().size() == 1 && !terms.isEmpty()) {
      InsertedColumns columns = new InsertedColumns(insert, table);
      for (Term term : terms) {
        Fragment value = columns.value(insert.rows().get(0), term.column);
        if (value != null
            && value.isConstant()
            && !(value.sql().equals(term.value.sql())
                && (value.placeholders() == 0
                    || rendered.get(value.first()).equals(where.get(term.value.first()))))) {
          operands.add(new Operand(term, value, rendered));
        }
      }
    }
    return operands;
  }

  private static List<byte @Nullable []> canonical(List<Operand> operands, InsertCall call)
      throws SQLException {
    if (operands.isEmpty()) {
      return List.of();
    }
    DerivedSql query = new DerivedSql("SELECT 1");
    for (Operand operand : operands) {
      Around around = operand.term.canonical;
      Around rounding = call.inserts.rounded(operand.term.column);
      if (rounding != null) {
        around = new Around(around.before() + rounding.before(), rounding.after() + around.after());
      }
      String number = numberForText(operand);
      if (number == null) {
        query.text(", ").copy(around, operand.value, operand.from);
      } else {
        query.text(", " + around.before()).value(number).text(around.after());
      }
    }
    return call.query(
        query,
        row -> {
          row.next();
          List<byte @Nullable []> values = new ArrayList<>();
          for (int i = 0; i < operands.size(); i++) {
            values.add(call.inserts.readCanonical(row, i + 2));
          }
          return values;
        });
  }

  /** A text column is compared with a number as a number, so 1.0 must lock as 1 does. */
  private static @Nullable String numberForText(Operand operand) {
    String type = operand.term.column.type();
    if (operand.value.sql().equals("?")
        && (type.contains("char") || type.contains("text"))
        && operand.from.get(operand.value.first()).value instanceof Number number) {
      Matcher zeros = ZEROS_AFTER_POINT.matcher(number.toString());
      return zeros.find() ? zeros.replaceFirst("$1") : null;
    }
    return null;
  }
}
