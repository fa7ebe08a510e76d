package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.mybatis.StatementIds;
import io.github.mybatisidempotent.internal.sql.TableName;
import io.github.mybatisidempotent.internal.sql.TableWrite;
import io.github.mybatisidempotent.internal.sql.TableWrites;
import io.github.mybatisidempotent.internal.table.UnraisedWrites.Target;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.ibatis.mapping.MappedStatement;

/**
 * What a configuration has run, and which tables were guarded then. A mapper that is added later
 * may guard a table whose rows have changed with no raise. Thread-safe.
 */
public final class EarlyWrites {
  private static final int MAX_TABLES = 16_384;

  /** A table that was updated, and the columns to which the SQL itself added 1. */
  private record Update(Target target, List<String> raised) {
    TableName table() {
      return target.table();
    }
  }

  /** {@code showsItsSql} says that each call's SQL comes to {@link #sent}. */
  private record Run(
      String id, List<GuardedTable> guarded, boolean showsItsSql, boolean isStatic) {}

  /** A guarded table that a statement has, or may have, updated with no raise. */
  record Missed(GuardedTable table, String id, boolean sure) {
    InvalidGuardException refusal() {
      return new InvalidGuardException(
          StatementIds.nameOf(id)
              + (sure ? " has updated " : " may have updated ")
              + table.name()
              + " before the mapper that guards it was added, and raised no version, so a save could undo that write."
              + " Nothing was written. Add all mappers before the first write, or declare the table in versionedTables.");
    }
  }

  private final Map<String, Run> firstRuns = new ConcurrentHashMap<>();
  private final Map<Update, Run> toldByCalls = new ConcurrentHashMap<>();

  public boolean knows(MappedStatement statement) {
    return firstRuns.containsKey(statement.getId());
  }

  /** Whether the SQL of the statement's calls has to come to {@link #sent}. */
  public boolean watches(MappedStatement statement) {
    Run run = firstRuns.get(statement.getId());
    return run != null && run.showsItsSql;
  }

  void runs(MappedStatement statement, boolean showsItsSql, List<GuardedTable> guarded) {
    String id = statement.getId();
    boolean isStatic = MyBatisInternals.staticSql(statement.getSqlSource()) != null;
    firstRuns.putIfAbsent(id, new Run(id, guarded, showsItsSql, isStatic));
  }

  /** Takes SQL whose tables only a call could tell. */
  void sent(MappedStatement statement, TableWrites read, List<GuardedTable> guarded) {
    Run run = new Run(statement.getId(), guarded, true, false);
    Update any = new Update(new Target(TableName.ANY, List.of()), List.of());
    for (TableWrite write : read.writes()) {
      if (write.verb().overwrites()) {
        Update update = new Update(new Target(write), write.raised());
        toldByCalls.putIfAbsent(
            toldByCalls.size() < MAX_TABLES || toldByCalls.containsKey(update) ? update : any, run);
      }
    }
    if (!read.opaque().isEmpty()) {
      toldByCalls.putIfAbsent(any, run);
    }
  }

  /** Changes whenever {@link #before} may give more. */
  int changes() {
    return toldByCalls.size();
  }

  /**
   * The names that calls have updated while the table was not guarded, each with one statement that
   * did so. Those whose SQL raised one of the columns are left out.
   */
  Map<Target, String> before(TableName table, Predicate<String> isVersion) {
    Map<Target, String> names = new LinkedHashMap<>();
    toldByCalls.forEach(
        (update, run) -> {
          if (!update.table().isPattern()
              && update.raised.stream().noneMatch(isVersion)
              && run.guarded.stream().noneMatch(then -> then.name().mayBe(table))) {
            names.putIfAbsent(update.target, StatementIds.nameOf(run.id));
          }
        });
    return names;
  }

  /** {@code updates} gives, by id, the tables that each statement may update. */
  List<Missed> missed(List<GuardedTable> guarded, Map<String, List<TableWrite>> updates) {
    List<Missed> missed = new ArrayList<>();
    toldByCalls.forEach((update, run) -> missed(update, run, guarded).forEach(missed::add));
    for (Run run : firstRuns.values()) {
      for (TableWrite write : updates.getOrDefault(run.id, List.of())) {
        if (!(run.showsItsSql && write.table().isPattern())) {
          // A tag may have left out the raise.
          List<String> raised = run.isStatic ? write.raised() : List.of();
          missed(new Update(new Target(write), raised), run, guarded).forEach(missed::add);
        }
      }
    }
    return missed;
  }

  private static Stream<Missed> missed(Update update, Run run, List<GuardedTable> guarded) {
    return guarded.stream()
        .filter(table -> table.name().mayBe(update.table()))
        .filter(table -> update.raised.stream().noneMatch(table::hasColumn))
        .filter(
            table ->
                run.guarded.stream()
                    .noneMatch(
                        then ->
                            then.name().mayBe(table.name())
                                && then.name().mayBe(update.table())
                                && then.hasColumn(table.column())))
        .map(table -> new Missed(table, run.id, !update.table().isPattern()));
  }
}
