package io.github.mybatisidempotent.internal.unique;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.SlotLock;
import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import io.github.mybatisidempotent.internal.unique.LockKeys.Fact;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The rules that all applications use on one table, kept in negative slots of the lock table. A
 * newcomer locks a key of each earlier rule that it overlaps, or is refused. Each row is one fact
 * in {@code note}, about the rule in {@code turn}. The range's highest slot is locked to add a
 * rule.
 */
final class RuleRegister {
  private static final int RANGE_BITS = 10;

  /** A rule with more terms than this looks for another's key among its first ones. */
  private static final int MAX_TERMS = 12;

  private record Row(long slot, long rule, long fact) {}

  private final InsertCall call;
  private final LockKeys locks;
  private final Set<Long> ours;
  private final String lockTable;
  private final long head;
  private final long lowest;

  /** {@code ours} holds the rules that this configuration has registered. */
  RuleRegister(InsertCall call, LockKeys locks, Set<Long> ours) {
    this.call = call;
    this.locks = locks;
    this.ours = ours;
    lockTable = call.connection.shared.lockTable();
    long range = locks.fact(Fact.TABLE, Set.of()) >>> (Integer.SIZE + 1 + RANGE_BITS);
    head = -1 - (range << RANGE_BITS);
    lowest = head - (1 << RANGE_BITS) + 1;
  }

  /** Registers the rule unless it is there, and returns the keys to lock. Needs a transaction. */
  Set<Set<String>> join() throws SQLException {
    List<Row> rows = read("");
    Set<Set<String>> keys = keys(rows);
    if (has(rows, keys)) {
      return keys;
    }
    SlotLock lock = LockTable.lock(call, lockTable, List.of(head));
    rows = read(lock.isFirst() || lock.seesEarlierInserts() ? "" : " FOR UPDATE");
    keys = keys(rows);
    if (!has(rows, keys)) {
      long last = add(locks.facts(keys), rows);
      lock.recordInsert(
          expression ->
              sql("SELECT " + expression + " FROM " + lockTable + " WHERE slot = ")
                  .value(last)
                  .query(row -> row.getLong(1))
                  .get(0));
    }
    return keys;
  }

  /** It stops short of the head, so that a locking read takes no gap among the keys' slots. */
  private List<Row> read(String lock) throws SQLException {
    return sql("SELECT slot, turn, note FROM " + lockTable + " WHERE slot >= ")
        .value(lowest)
        .sql(" AND slot < ")
        .value(head)
        .sql(" ORDER BY slot" + lock)
        .query(row -> new Row(row.getLong(1), row.getLong(2), row.getLong(3)));
  }

  private boolean has(List<Row> rows, Set<Set<String>> keys) {
    long id = id(locks.facts(keys));
    return rows.stream().anyMatch(row -> row.rule == id);
  }

  /** Returns the last slot that it has filled. */
  private long add(Set<Long> facts, List<Row> rows) throws SQLException {
    Set<Long> taken = rows.stream().map(Row::slot).collect(Collectors.toSet());
    long id = id(facts);
    Jdbc insert = sql("INSERT INTO " + lockTable + " (slot, turn, note) VALUES ");
    String before = "(";
    long slot = head;
    for (long fact : facts) {
      do {
        slot--;
      } while (taken.contains(slot));
      insert.sql(before).value(slot).sql(", ").value(id).sql(", ").value(fact).sql(")");
      before = ", (";
    }
    if (slot < lowest) {
      throw new InvalidGuardException(
          "Too many rules have been used on "
              + locks.table.name()
              + ". Clear them with: DELETE FROM "
              + lockTable
              + " WHERE slot < 0");
    }
    insert.update();
    ours.add(id);
    return slot;
  }

  private Set<Set<String>> keys(List<Row> rows) {
    Map<Long, Set<Long>> rules = new TreeMap<>();
    rows.forEach(row -> rules.computeIfAbsent(row.rule, unused -> new HashSet<>()).add(row.fact));
    Set<Set<String>> keys = new HashSet<>(locks.keys);
    rules.forEach(
        (id, facts) -> {
          if (facts.contains(locks.fact(Fact.TABLE, Set.of()))
              && locks.overlaps(columns(Fact.EQUAL, facts), columns(Fact.MENTIONED, facts))
              && locks.keys.stream().noneMatch(key -> isLocked(key, facts))) {
            Optional<Set<String>> shared =
                possibleKeys()
                    .filter(key -> isLocked(key, facts))
                    .max(Comparator.comparingInt(Set::size));
            if (shared.isEmpty() && !ours.contains(id)) {
              throw refusal(id, columns(Fact.EQUAL, facts));
            }
            shared.ifPresent(keys::add);
          }
        });
    return keys;
  }

  private boolean isLocked(Set<String> key, Set<Long> facts) {
    return facts.contains(locks.fact(Fact.LOCKED, key));
  }

  private Stream<Set<String>> possibleKeys() {
    List<String> terms = locks.termColumns().stream().limit(MAX_TERMS).toList();
    return IntStream.range(0, 1 << terms.size())
        .mapToObj(
            bits ->
                IntStream.range(0, terms.size())
                    .filter(i -> (bits >> i & 1) == 1)
                    .mapToObj(terms::get)
                    .collect(Collectors.toSet()));
  }

  private Set<String> columns(Fact kind, Set<Long> facts) {
    return locks.table.columns().stream()
        .map(Column::name)
        .filter(name -> facts.contains(locks.fact(kind, Set.of(name))))
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private InvalidGuardException refusal(long id, Set<String> theirs) {
    return new InvalidGuardException(
        "Another application, or an earlier release, inserts into "
            + locks.table.name()
            + " under a rule that locks by "
            + theirs
            + ". This where lacks some of those terms, so the two would not exclude each other."
            + " Give both applications both methods, or the same terms. Once nothing uses the other rule as it is, run: DELETE FROM "
            + lockTable
            + " WHERE slot < 0 AND turn = "
            + id);
  }

  private Jdbc sql(String text) {
    return new Jdbc(call.connection.unseenPreparer(call.statement, null)).sql(text);
  }

  private static long id(Set<Long> facts) {
    return facts.stream().reduce(0L, (a, b) -> a ^ b);
  }
}
