package io.github.mybatisidempotent.internal.bulk;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.bulk.Counter.Total;
import io.github.mybatisidempotent.internal.dialect.RowRules;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.dialect.ValueKind;
import io.github.mybatisidempotent.internal.jdbc.JdbcCall;
import io.github.mybatisidempotent.internal.sql.Counters;
import io.github.mybatisidempotent.internal.sql.Counters.Limit;
import io.github.mybatisidempotent.internal.sql.Counters.Step;
import io.github.mybatisidempotent.internal.sql.RowChange;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Merges calls that add to the same row into one statement. It adds their sum, on condition that
 * the row starts from a value at which each of them would pass in its turn. If it matches no row,
 * the calls are sent by themselves, so the condition may be too strict but never too lax.
 */
final class CounterMerge implements Fold {
  /** Gives the value of one placeholder of the merged statement. */
  private interface Source {
    JdbcCall of(RecordedStatement first, Map<Counter, Total> totals);
  }

  /** Text with placeholders, in the place of a stretch of the user's SQL. */
  private record Change(int from, int to, String text, List<Source> sources) {}

  private final List<Counter> counters;
  private final ChangeFold byKey;

  /** The placeholders that stay, and so must have the same value in all calls of one statement. */
  private final List<Integer> shared = new ArrayList<>();

  private final List<Source> sources = new ArrayList<>();
  private final String sql;

  private CounterMerge(RowChange change, List<Counter> counters, ChangeFold byKey) {
    this.counters = counters;
    this.byKey = byKey;
    List<Change> changes = new ArrayList<>();
    counters.forEach(counter -> addChanges(counter, change.whereEnd(), changes));
    for (int p = 0; p < change.uses().size(); p++) {
      int own = p;
      int at = change.uses().get(p).offset();
      if (changes.stream().noneMatch(other -> other.from <= at && at < other.to)) {
        shared.add(p);
        changes.add(new Change(at, at + 1, "?", List.of((first, totals) -> first.value(own))));
      }
    }
    changes.sort(Comparator.comparingInt(Change::from));
    StringBuilder text = new StringBuilder();
    int position = 0;
    for (Change next : changes) {
      text.append(change.sql(), position, next.from).append(next.text);
      sources.addAll(next.sources);
      position = next.to;
    }
    sql = text.append(change.sql(), position, change.sql().length()).toString();
  }

  /** Takes a change whose rows are independent, with the fold of those that differ. */
  static Fold of(RowChange change, ChangeFold byKey, TableShape shape, SessionConnection connection)
      throws SQLException {
    Counters read =
        change.assigned().isEmpty()
            ? null
            : Counters.read(change.sql(), shape.syntax()).orElse(null);
    if (read == null || !dependsOnlyOnSums(change, read, shape)) {
      return NEVER;
    }
    RowRules rules = connection.dialect().bulk().rowRules(change.table(), connection.jdbc());
    if (rules == null
        || change.assigned().stream()
            .anyMatch(each -> rules.mayRead(column(shape, each.column()).name()))
        || change.tested().stream()
            .anyMatch(name -> rules.mayUpdateItself(column(shape, name).name()))) {
      return NEVER;
    }
    List<Counter> counters = new ArrayList<>();
    for (Step step : read.steps()) {
      Column column = column(shape, step.column());
      Counter counter =
          new Counter(
              step, column, ValueKind.ofColumn(column, shape.syntax()) == ValueKind.INTEGER, rules);
      read.limits().stream()
          .filter(limit -> column.equals(shape.column(limit.column())))
          .forEach(counter.limits::add);
      counters.add(counter);
    }
    return new CounterMerge(change, counters, byKey);
  }

  /** Whether all that one call leaves for the next to read is an exact sum. */
  private static boolean dependsOnlyOnSums(RowChange change, Counters read, TableShape shape) {
    if (!read.steps().stream().allMatch(step -> isExact(step.column(), shape))
        || change.assigned().stream().filter(each -> !each.reads().isEmpty()).count()
            != read.steps().size()
        || shape.columns().stream().anyMatch(Column::generated)) {
      return false;
    }
    Set<Column> assigned =
        change.assigned().stream()
            .map(each -> column(shape, each.column()))
            .collect(Collectors.toSet());
    Set<Column> counted =
        read.steps().stream().map(step -> column(shape, step.column())).collect(Collectors.toSet());
    long limits =
        read.limits().stream()
            .filter(
                limit ->
                    counted.contains(shape.column(limit.column()))
                        && (limit.other() == null || isExact(limit.other(), shape)))
            .count();
    return limits == change.tested().stream().map(shape::column).filter(assigned::contains).count()
        && read.limits().stream()
            .noneMatch(
                limit -> limit.other() != null && assigned.contains(shape.column(limit.other())));
  }

  private static boolean isExact(String name, TableShape shape) {
    Column column = shape.column(name);
    ValueKind kind = column == null ? null : ValueKind.ofColumn(column, shape.syntax());
    return kind != null && kind.isExactNumber();
  }

  private static Column column(TableShape shape, String name) {
    return requireNonNull(shape.column(name));
  }

  private static void addChanges(Counter counter, int whereEnd, List<Change> changes) {
    Step step = counter.step;
    changes.add(new Change(step.from(), step.to(), "+ ? ", List.of(number(counter, Total::sum))));
    List<Source> range = List.of(number(counter, Total::lowest), number(counter, Total::highest));
    for (Limit limit : counter.limits) {
      changes.add(
          limit.other() == null
              ? new Change(limit.from(), limit.to(), limit.column() + " BETWEEN ? AND ? ", range)
              : new Change(
                  limit.from(),
                  limit.to(),
                  limit.column() + " + ? " + limit.operator() + " " + limit.other(),
                  List.of(number(counter, total -> requireNonNull(total.offsets().get(limit))))));
    }
    if (counter.limits.stream().allMatch(limit -> limit.other() != null)) {
      changes.add(
          new Change(whereEnd, whereEnd, " AND " + step.column() + " BETWEEN ? AND ? ", range));
    }
  }

  private static Source number(Counter counter, Function<Total, BigDecimal> which) {
    return (first, totals) -> counter.setter(which.apply(requireNonNull(totals.get(counter))));
  }

  @Override
  public @Nullable Folded of(List<RecordedStatement> rows) {
    List<RecordedStatement> ordered = byKey.byRow(rows);
    if (ordered == null) {
      return null;
    }
    List<Part> parts = new ArrayList<>();
    for (int from = 0, to = 1; from < ordered.size(); from = to++) {
      while (to < ordered.size() && areAlike(ordered.get(from), ordered.get(to), shared)) {
        to++;
      }
      // With many parts a batch is as fast.
      Part part = 2 * parts.size() + 2 > rows.size() ? null : merged(ordered.subList(from, to));
      if (part == null) {
        return null;
      }
      parts.add(part);
    }
    return new Folded(parts, false, false);
  }

  private static boolean areAlike(
      RecordedStatement one, RecordedStatement other, List<Integer> at) {
    return at.stream().allMatch(p -> one.value(p).isSameAs(other.value(p)));
  }

  private @Nullable Part merged(List<RecordedStatement> rows) {
    Map<Counter, Total> totals = new HashMap<>();
    for (Counter counter : counters) {
      Total total = counter.total(rows);
      if (total == null) {
        return null;
      }
      totals.put(counter, total);
    }
    // Each call changes the row, and so its ON UPDATE columns. A sum of zero would not.
    if (totals.values().stream().allMatch(total -> total.sum().signum() == 0)) {
      return null;
    }
    return new Part(
        sql, sources.stream().map(source -> source.of(rows.get(0), totals)).toList(), rows.size());
  }
}
