package io.github.mybatisidempotent.internal.unique;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dedup.KeyEncoding;
import io.github.mybatisidempotent.internal.dialect.InsertDialect;
import io.github.mybatisidempotent.internal.dialect.SlotLock;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.sql.Around;
import io.github.mybatisidempotent.internal.sql.Condition;
import io.github.mybatisidempotent.internal.sql.Condition.Equality;
import io.github.mybatisidempotent.internal.sql.Fragment;
import io.github.mybatisidempotent.internal.sql.Fragment.Form;
import io.github.mybatisidempotent.internal.sql.InsertSql;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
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
import java.util.stream.Stream;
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
  private record Operand(Term term, Fragment value, List<Setter> from) {}

  /** One call's canonical values, by column: those that it seeks, and those that it inserts. */
  record Values(Map<String, byte[]> sought, Map<String, byte[]> inserted) {}

  /** What other applications are told of a rule. The names are part of the stored format. */
  enum Fact {
    TABLE,
    EQUAL,
    MENTIONED,
    LOCKED
  }

  final Condition condition;
  final TableShape table;

  final Set<Set<String>> keys = new HashSet<>();

  /** The facts of this rule, with its own keys. */
  final Set<Long> facts;

  private final String written;
  private final Set<String> equal;
  private final Set<String> mentioned;
  private final int knownRules;
  private final SortedMap<String, Term> terms = new TreeMap<>();

  /**
   * Works out the keys.
   *
   * @param rivals the conditions of all methods that may insert into the table
   */
  LockKeys(
      Condition condition,
      List<Condition> rivals,
      TableShape table,
      String written,
      int knownRules,
      InsertDialect inserts) {
    this.condition = condition;
    this.table = table;
    this.written = written;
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
    // Another application may write state = 0 as state < 1.
    keys.add(bound);
    equal = equalColumns(condition);
    mentioned = columns(condition.names());
    for (Condition rival : rivals) {
      Set<String> theirs = equalColumns(rival);
      if (overlaps(theirs, columns(rival.names()))) {
        theirs.retainAll(terms.keySet());
        keys.add(theirs);
      }
    }
    facts = facts(keys);
  }

  /** Waits for some slots, and holds them until the transaction ends. */
  static SlotLock lock(InsertCall call, String table, List<Long> slots) throws SQLException {
    SessionConnection connection = call.connection;
    return call.inserts.lockSlots(
        new SlotLock.Request(
            connection.jdbc(),
            connection.unseenPreparer(call.statement, null),
            connection.shared.lockTable(),
            table,
            slots,
            connection.shared.nextClaimId()));
  }

  @SuppressWarnings("ReferenceEquality") // A table that was read again is a new object.
  boolean isFor(TableShape shape, String name, int rules) {
    return table == shape && written.equals(name) && knownRules == rules;
  }

  /** False if each rule depends on a column that the other ignores: they are different rules. */
  boolean overlaps(Set<String> theirEqual, Set<String> theirMentioned) {
    return mentioned.containsAll(theirEqual) || theirMentioned.containsAll(equal);
  }

  Set<String> termColumns() {
    return terms.keySet();
  }

  Set<Long> facts(Set<Set<String>> locked) {
    Set<Long> all = new TreeSet<>();
    all.add(fact(Fact.TABLE, Set.of()));
    equal.forEach(column -> all.add(fact(Fact.EQUAL, Set.of(column))));
    mentioned.forEach(column -> all.add(fact(Fact.MENTIONED, Set.of(column))));
    locked.forEach(key -> all.add(fact(Fact.LOCKED, key)));
    return all;
  }

  long fact(Fact kind, Set<String> columns) {
    ByteArrayOutputStream parts = start(table.name());
    add(parts, kind.name().getBytes(UTF_8));
    new TreeSet<>(columns).forEach(column -> add(parts, column.getBytes(UTF_8)));
    return hash(parts);
  }

  /**
   * The database brings each value to a canonical form, since only it knows what its types and
   * collations take as equal.
   */
  Values values(InsertCall call, List<Setter> where, InsertSql insert) throws SQLException {
    List<Operand> operands = new ArrayList<>();
    terms.values().forEach(term -> operands.add(new Operand(term, term.value, where)));
    operands.addAll(otherInsertedValues(where, insert, call.own.setters()));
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
    return new Values(sought, inserted);
  }

  /**
   * The rows of the lock table for one call, in ascending order. If a plugin has replaced the
   * table, other callers may know it by either name.
   */
  List<Long> slots(Set<Set<String>> locked, Values values) {
    SortedSet<Long> slots = new TreeSet<>();
    for (String name : Stream.of(table.name(), written).distinct().toList()) {
      for (Set<String> key : locked) {
        slots.add(slot(name, key, values.sought));
        slots.add(slot(name, key, values.inserted));
      }
    }
    return List.copyOf(slots);
  }

  private static InvalidGuardException comparedWithNull(String column) {
    return new InvalidGuardException(
        "The where compares "
            + column
            + " with NULL or with a value that is not of its type, so it would never match. Pass a value, or write IS NULL.");
  }

  /** A row may go in under another key than the one sought, as when a pair is sought reversed. */
  private List<Operand> otherInsertedValues(
      List<Setter> where, InsertSql insert, List<Setter> rendered) {
    List<Operand> operands = new ArrayList<>();
    if (insert.rows().size() == 1 && !terms.isEmpty()) {
      InsertedColumns columns = new InsertedColumns(insert, table);
      for (Term term : terms.values()) {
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

  private long slot(String name, Set<String> key, Map<String, byte[]> values) {
    ByteArrayOutputStream parts = start(name);
    for (String column : terms.keySet()) {
      if (key.contains(column)) {
        add(parts, column.getBytes(UTF_8));
        add(parts, requireNonNull(values.get(column)));
      }
    }
    return hash(parts) >>> (Long.SIZE - SLOT_BITS);
  }

  private static ByteArrayOutputStream start(String table) {
    ByteArrayOutputStream parts = new ByteArrayOutputStream();
    add(parts, table.toLowerCase(Locale.ROOT).getBytes(UTF_8));
    return parts;
  }

  private static long hash(ByteArrayOutputStream parts) {
    return ByteBuffer.wrap(KeyEncoding.sha256(parts.toByteArray())).getLong();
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
