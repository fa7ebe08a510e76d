package io.github.mybatisidempotent.internal.unique;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.internal.dialect.InsertDialect;
import io.github.mybatisidempotent.internal.dialect.InsertDialect.Overwrite;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.dialect.TableShape.UniqueIndex;
import io.github.mybatisidempotent.internal.sql.Fragment;
import io.github.mybatisidempotent.internal.sql.InsertSql;
import io.github.mybatisidempotent.internal.sql.InsertSql.Row;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The unique index that decides for one INSERT, and the SQL that goes with it. Immutable. */
final class UniqueKey {
  final InsertSql sql;
  final TableShape table;
  final UniqueIndex index;
  final List<Column> columns;
  final InsertedColumns inserted;
  final Overwrite overwrite;

  /** What handles a duplicate within the INSERT, or null if a duplicate is an error there. */
  final @Nullable String clause;

  /** See {@link InsertDialect#openingClause}. */
  final @Nullable String opening;

  /** The whole INSERT with the clause, or with the opening one. */
  final String withClause;

  UniqueKey(UniqueRule rule, InsertSql sql, TableShape table, InsertWriter call) {
    this.sql = sql;
    this.table = table;
    columns =
        rule.columns.stream().map(name -> InsertedColumns.find(table, name)).distinct().toList();
    index = findIndex();
    inserted = new InsertedColumns(sql, table);
    overwrite = overwrite(call.keys.areWanted());
    boolean updates = rule.onDuplicate == OnDuplicate.UPDATE;
    clause = updates ? call.inserts.updateClause(index, overwrite) : call.inserts.skipClause(index);
    opening = sql.rows().isEmpty() ? null : call.inserts.openingClause(table, index, inserted.all);
    withClause =
        sql.body().sql()
            + Objects.toString(opening != null ? opening : clause, "")
            + sql.tail().sql();
    if (rule.onDuplicate != OnDuplicate.THROW) {
      checkCanGoOn(rule.onDuplicate, call);
    }
  }

  /** The row's value for each column of the key, or null if the database supplies one of them. */
  @Nullable List<Fragment> values(Row row) {
    List<Fragment> values = givenValues(row);
    return values.size() == columns.size() ? values : null;
  }

  List<Fragment> givenValues(Row row) {
    return columns.stream()
        .map(column -> inserted.value(row, column))
        .filter(Objects::nonNull)
        .toList();
  }

  String names() {
    return columns.stream().map(Column::name).collect(Collectors.joining(", ", "(", ")"));
  }

  private UniqueIndex findIndex() {
    Set<String> names = columns.stream().map(Column::name).collect(Collectors.toSet());
    List<UniqueIndex> matching =
        table.uniqueIndexes().stream()
            .filter(index -> index.wholeColumns() && names.equals(Set.copyOf(index.columns())))
            .sorted(Comparator.comparing((UniqueIndex index) -> index.predicate() != null))
            .toList();
    String subject = " on " + table.name() + " " + names();
    if (matching.isEmpty()) {
      throw new InvalidGuardException(
          "There is no unique index"
              + subject
              + ". Create one on exactly these columns, with no prefix or expression, or use @InsertIfAbsent.");
    }
    if (matching.stream().anyMatch(UniqueIndex::deferrable)) {
      throw new InvalidGuardException(
          "The unique constraint"
              + subject
              + " is deferrable, so it cannot decide during the INSERT. Make it NOT DEFERRABLE.");
    }
    UniqueIndex first = matching.get(0);
    if (first.predicate() != null
        && matching.stream()
            .anyMatch(other -> !Objects.equals(other.predicate(), first.predicate()))) {
      throw new InvalidGuardException(
          "There are several partial unique indexes"
              + subject
              + ", and only one can decide. Merge them, or use @InsertIfAbsent.");
    }
    return first;
  }

  private Overwrite overwrite(boolean keysWanted) {
    List<String> kept = table.primaryKey();
    List<String> overwritten =
        inserted.all.stream()
            .filter(c -> !columns.contains(c) && !kept.contains(c.name()) && isAssignable(c))
            .map(Column::name)
            .toList();
    Column idle =
        Stream.concat(columns.stream(), table.columns().stream())
            .filter(UniqueKey::isAssignable)
            .findFirst()
            .orElse(columns.get(0));
    String identity =
        table.columns().stream()
            .filter(c -> keysWanted && c.identity())
            .map(Column::name)
            .findFirst()
            .orElse(null);
    return new Overwrite(sql.label(), overwritten, idle.name(), identity);
  }

  private static boolean isAssignable(Column column) {
    return !column.generated() && !column.identity();
  }

  /** Refuses what could not give the right rows, count and keys once it has met a duplicate. */
  private void checkCanGoOn(OnDuplicate mode, InsertWriter call) {
    boolean updates = mode == OnDuplicate.UPDATE;
    InsertKeys keys = call.keys;
    if (sql.rows().isEmpty()
        && (call.inserts.skipClause(index) == null || (!updates && keys.areWanted()))) {
      throw new InvalidGuardException(
          "With rows from a query, "
              + mode
              + " cannot tell here which of them were written. Use VALUES, or THROW.");
    }
    if (keys.areSelected()
        && (sql.rows().size() != 1 || (updates && !keys.areOfLatestRow(call.inserts)))) {
      throw new InvalidGuardException(
          "With "
              + mode
              + ", its selectKey could give the key of a row that was not written. Use useGeneratedKeys.");
    }
    if (updates && clause == null && sql.rows().stream().anyMatch(row -> values(row) == null)) {
      throw new InvalidGuardException(
          "On this database, UPDATE finds the row by the values that the INSERT gives "
              + names()
              + ", and it leaves one out. Give each a value.");
    }
  }
}
