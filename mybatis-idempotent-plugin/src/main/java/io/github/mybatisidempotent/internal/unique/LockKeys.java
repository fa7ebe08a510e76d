package io.github.mybatisidempotent.internal.unique;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.dedup.KeyEncoding;
import io.github.mybatisidempotent.internal.dialect.InsertDialect;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.sql.Around;
import io.github.mybatisidempotent.internal.sql.Condition;
import io.github.mybatisidempotent.internal.sql.Condition.Equality;
import io.github.mybatisidempotent.internal.sql.Fragment.Form;
import io.github.mybatisidempotent.internal.sql.InsertSql;
import io.github.mybatisidempotent.internal.unique.LockValues.Term;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.sql.SQLException;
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
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Which keys a condition locks in one table. A key is a set of columns that the condition sets
 * equal to constants, with their values; the empty set stands for the whole table. Two calls whose
 * rows could match each other's condition must share a key. Immutable.
 */
final class LockKeys {
  /** Part of the stored format, as is all that goes into the hash. */
  private static final int SLOT_BITS = 24;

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

  LockValues values(InsertCall call, List<Setter> where, InsertSql insert) throws SQLException {
    return LockValues.read(terms.values(), table, call, where, insert);
  }

  /**
   * The rows of the lock table for one call, in ascending order. If a plugin has replaced the
   * table, other callers may know it by either name.
   */
  List<Long> slots(Set<Set<String>> locked, LockValues values) {
    SortedSet<Long> slots = new TreeSet<>();
    for (String name : Stream.of(table.name(), written).distinct().toList()) {
      for (Set<String> key : locked) {
        slots.add(slot(name, key, values.sought()));
        slots.add(slot(name, key, values.inserted()));
      }
    }
    return List.copyOf(slots);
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
