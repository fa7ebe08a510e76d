package io.github.mybatisidempotent.internal.unique;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dedup.KeyEncoding;
import io.github.mybatisidempotent.internal.dialect.InsertDialect;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.mybatis.SqlBuilder;
import io.github.mybatisidempotent.internal.sql.Around;
import io.github.mybatisidempotent.internal.sql.Condition;
import io.github.mybatisidempotent.internal.sql.Condition.Equality;
import io.github.mybatisidempotent.internal.sql.Fragment;
import io.github.mybatisidempotent.internal.sql.Fragment.Form;
import io.github.mybatisidempotent.internal.sql.InsertSql;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.ibatis.mapping.BoundSql;
import org.jspecify.annotations.Nullable;

/**
 * Which keys a condition locks in one table. A key is a set of columns that the condition sets
 * equal to constants, with their values; the empty set stands for the whole table. Two calls whose
 * rows could match each other's condition must share a key. Immutable.
 */
final class LockKeys {
  /** Part of the stored format, as is all that goes into the hash. */
  private static final int SLOT_BITS = 24;

  private static final Pattern ZEROS_AFTER_POINT = Pattern.compile("\\.0+$|(\\.\\d*[1-9])0+$");

  /** A column that can be part of a key, and what the condition sets it equal to. */
  private record Term(Column column, Fragment value, Around canonical) {}

  /** A value for a term, and the SQL that binds it. */
  private record Operand(Term term, Fragment value, BoundSql from) {}

  final Condition condition;
  final TableShape table;

  private final int knownRules;
  private final SortedMap<String, Term> terms = new TreeMap<>();
  private final Set<Set<String>> keys = new HashSet<>();

  /**
   * Works out the keys.
   *
   * @param rivals the conditions of all methods that may insert into the table
   */
  LockKeys(
      Condition condition,
      List<Condition> rivals,
      TableShape table,
      int knownRules,
      InsertDialect inserts) {
    this.condition = condition;
    this.table = table;
    this.knownRules = knownRules;
    Set<String> bound = new HashSet<>();
    for (Equality equality : condition.equalities()) {
      Column column = table.column(equality.column());
      Around canonical = column == null ? null : inserts.canonical(column);
      if (column != null && canonical != null) {
        terms.putIfAbsent(column.name(), new Term(column, equality.value(), canonical));
        if (equality.value().form() == Form.BOUND) {
          bound.add(column.name());
        }
      }
    }
    keys.add(Set.copyOf(terms.keySet()));
    // Another application may write state = 0 as state < 1, and we cannot see its methods.
    keys.add(bound);
    Set<String> own = equalColumns(condition);
    Set<String> mentioned = columns(condition.names());
    for (Condition rival : rivals) {
      Set<String> theirs = equalColumns(rival);
      // Otherwise each depends on a column that the other ignores: they are different rules.
      if (mentioned.containsAll(theirs) || columns(rival.names()).containsAll(own)) {
        theirs.retainAll(terms.keySet());
        keys.add(theirs);
      }
    }
  }

  @SuppressWarnings("ReferenceEquality") // A table that was read again is a new object.
  boolean isFor(TableShape shape, int rules) {
    return table == shape && knownRules == rules;
  }

  /**
   * The rows of the lock table for one call, in ascending order. The database brings each value to
   * a canonical form, since only it knows what its types and collations take as equal.
   */
  List<Long> slots(InsertWriter call, BoundSql where, InsertSql insert, BoundSql rendered)
      throws SQLException {
    List<Operand> operands = new ArrayList<>();
    terms.values().forEach(term -> operands.add(new Operand(term, term.value, where)));
    operands.addAll(otherInsertedValues(call, where, insert, rendered));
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
    SortedSet<Long> slots = new TreeSet<>();
    for (Set<String> key : keys) {
      slots.add(slot(key, sought));
      slots.add(slot(key, inserted));
    }
    return List.copyOf(slots);
  }

  static InvalidGuardException comparedWithNull(String column) {
    return new InvalidGuardException(
        "The where compares "
            + column
            + " with NULL or with a value that is not of its type, so it would never match. Pass a value, or write IS NULL.");
  }

  /** A row may go in under another key than the one sought, as when a pair is sought reversed. */
  private List<Operand> otherInsertedValues(
      InsertWriter call, BoundSql where, InsertSql insert, BoundSql rendered) {
    List<Operand> operands = new ArrayList<>();
    if (insert.rows().size() == 1 && !terms.isEmpty()) {
      InsertedColumns columns = new InsertedColumns(insert, table);
      for (Term term : terms.values()) {
        Fragment value = columns.value(insert.rows().get(0), term.column);
        if (value != null
            && value.isConstant()
            && !(value.sql().equals(term.value.sql())
                && call.values(rendered, List.of(value))
                    .equals(call.values(where, List.of(term.value))))) {
          operands.add(new Operand(term, value, rendered));
        }
      }
    }
    return operands;
  }

  private static List<byte @Nullable []> canonical(List<Operand> operands, InsertWriter call)
      throws SQLException {
    if (operands.isEmpty()) {
      return List.of();
    }
    SqlBuilder query = call.sql("SELECT 1");
    for (Operand operand : operands) {
      Around around = operand.term.canonical;
      String number = numberForText(operand, call);
      if (number == null) {
        query.text(", ").copy(around, operand.value, operand.from);
      } else {
        query.text(", " + around.before()).value(number).text(around.after());
      }
    }
    return call.evaluate(
        query,
        row -> {
          List<byte @Nullable []> values = new ArrayList<>();
          for (int i = 0; i < operands.size(); i++) {
            values.add(call.inserts.readCanonical(row, i + 2));
          }
          return values;
        });
  }

  /** A text column is compared with a number as a number, so 1.0 must lock as 1 does. */
  private static @Nullable String numberForText(Operand operand, InsertWriter call) {
    String type = operand.term.column.type();
    if (operand.value.sql().equals("?")
        && (type.contains("char") || type.contains("text"))
        && call.value(operand.from, operand.value.first()) instanceof Number number) {
      Matcher zeros = ZEROS_AFTER_POINT.matcher(number.toString());
      return zeros.find() ? zeros.replaceFirst("$1") : null;
    }
    return null;
  }

  private long slot(Set<String> key, Map<String, byte[]> values) {
    ByteArrayOutputStream parts = new ByteArrayOutputStream();
    add(parts, table.name().toLowerCase(Locale.ROOT).getBytes(UTF_8));
    for (String column : terms.keySet()) {
      if (key.contains(column)) {
        add(parts, column.getBytes(UTF_8));
        add(parts, requireNonNull(values.get(column)));
      }
    }
    return ByteBuffer.wrap(KeyEncoding.sha256(parts.toByteArray())).getLong()
        >>> (Long.SIZE - SLOT_BITS);
  }

  private static void add(ByteArrayOutputStream parts, byte[] part) {
    parts.writeBytes(ByteBuffer.allocate(Integer.BYTES).putInt(part.length).array());
    parts.writeBytes(part);
  }

  private Set<String> equalColumns(Condition of) {
    return columns(of.equalities().stream().map(Equality::column).toList());
  }

  private Set<String> columns(List<String> names) {
    return names.stream()
        .map(table::column)
        .filter(Objects::nonNull)
        .map(Column::name)
        .collect(Collectors.toCollection(HashSet::new));
  }
}
