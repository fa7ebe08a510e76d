package io.github.mybatisidempotent.internal.unique;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.internal.dialect.InsertDialect;
import io.github.mybatisidempotent.internal.dialect.InsertDialect.Overwrite;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.dialect.TableShape.Trait;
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

  /** The words that other plugins add to a query on the table. */
  final List<String> filtered;

  /** The key's columns, and those by which other plugins hide rows from this caller. */
  final List<Column> scoped;

  /** The columns of generated keys that have to be read after an overwrite. */
  final List<String> unreported;

  /** The values that the first row gives to the key. */
  final List<Fragment> firstRowsKey;

  UniqueKey(
      OnDuplicate mode,
      List<String> named,
      List<String> filtered,
      List<String> versions,
      InsertSql sql,
      TableShape table,
      InsertCall call) {
    this.filtered = filtered;
    this.sql = sql;
    this.table = table;
    columns = named.stream().map(name -> InsertedColumns.find(table, name)).distinct().toList();
    scoped =
        Stream.concat(
                columns.stream(), filtered.stream().map(table::column).filter(Objects::nonNull))
            .distinct()
            .toList();
    index = findIndex();
    inserted = new InsertedColumns(sql, table);
    firstRowsKey = sql.rows().isEmpty() ? List.of() : givenValues(sql.rows().get(0));
    overwrite = overwrite(call.keys.areWanted(), versions);
    boolean updates = mode == OnDuplicate.UPDATE;
    unreported = updates ? call.keys.unreported(table, call.inserts) : List.of();
    clause = updates ? call.inserts.updateClause(index, overwrite) : call.inserts.skipClause(index);
    opening = sql.rows().isEmpty() ? null : call.inserts.openingClause(table, index, inserted.all);
    withClause =
        sql.body().sql()
            + Objects.toString(opening != null ? opening : clause, "")
            + sql.tail().sql();
    if (sql.rows().isEmpty() && goesRowByRow()) {
      throw new InvalidGuardException(
          "With rows from a query, it cannot tell which of them a trigger has dropped, which are another tenant's,"
              + " or which keys they have. Use VALUES.");
    }
    if (mode != OnDuplicate.THROW) {
      checkCanGoOn(mode, call);
    }
  }

  /** Whether the outcome of each row needs a look of its own. */
  boolean goesRowByRow() {
    return table.is(Trait.MAY_DROP_INSERTS)
        || !overwrite.scope().isEmpty()
        || !unreported.isEmpty();
  }

  /** Whether the row gives each of the columns a value, and leaves none to the database. */
  boolean gives(Row row, List<Column> some) {
    return some.stream().allMatch(column -> inserted.value(row, column) != null);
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

  private Overwrite overwrite(boolean keysWanted, List<String> versions) {
    List<String> kept = table.primaryKey();
    List<String> overwritten =
        inserted.all.stream()
            .filter(c -> !columns.contains(c) && !kept.contains(c.name()) && isAssignable(c))
            .map(Column::name)
            .filter(name -> !versions.contains(name))
            .toList();
    Column idle =
        Stream.concat(columns.stream(), table.columns().stream())
            .filter(c -> isAssignable(c) && !versions.contains(c.name()))
            .findFirst()
            .orElse(columns.get(0));
    String identity =
        table.columns().stream()
            .filter(c -> keysWanted && c.identity())
            .map(Column::name)
            .findFirst()
            .orElse(null);
    return new Overwrite(
        sql.label(),
        overwritten,
        idle.name(),
        identity,
        versions,
        scoped.stream().skip(columns.size()).map(Column::name).toList());
  }

  private static boolean isAssignable(Column column) {
    return !column.generated() && !column.identity();
  }

  /** Refuses what could not give the right rows, count and keys once it has met a duplicate. */
  private void checkCanGoOn(OnDuplicate mode, InsertCall call) {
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
    if (updates
        && (clause == null || !unreported.isEmpty())
        && !sql.rows().stream().allMatch(row -> gives(row, columns))) {
      throw new InvalidGuardException(
          "On this database, UPDATE finds the row by the values that the INSERT gives "
              + names()
              + ", and it leaves one out. Give each a value.");
    }
  }
}
