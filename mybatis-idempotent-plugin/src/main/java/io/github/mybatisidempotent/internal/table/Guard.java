package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.dialect.TableShape.UniqueIndex;
import io.github.mybatisidempotent.internal.sql.TableWrite;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A guarded table on one database.
 *
 * @param shape null if no table has the name there, as when another plugin is yet to replace it
 * @param indexes as {@link TableShape#keys}; empty where they are not known
 */
record Guard(GuardedTable table, @Nullable TableShape shape, List<UniqueIndex> indexes) {
  Guard(GuardedTable table, @Nullable TableShape shape) {
    this(table, shape, shape == null ? List.of() : shape.keys());
  }

  /**
   * Columns that tell its rows apart, by their {@linkplain ColumnNames#bare bare} names.
   *
   * @param omitted the rest of their index, which SQL that picks one row often leaves out
   * @param sure false if a condition or an expression of the index lets rows share these columns
   */
  record Key(List<String> columns, boolean primary, List<String> omitted, boolean sure) {
    Key(List<String> columns, boolean primary) {
      this(columns, primary, List.of(), true);
    }

    private Key only(Predicate<String> kept) {
      return new Key(
          columns.stream().filter(kept).toList(),
          primary,
          columns.stream().filter(kept.negate()).toList(),
          sure);
    }

    /** A table with no primary key goes by its first unique one. */
    static List<String> primaryOf(List<Key> keys) {
      return keys.isEmpty() ? List.of() : keys.get(0).columns();
    }
  }

  /**
   * Its keys. Where they are not known, those that its name suggests.
   *
   * @param anyColumn whether, then, any of the write's columns is taken for a key too
   */
  List<Key> keys(TableWrite write, boolean anyColumn) {
    List<Key> keys = new ArrayList<>();
    if (shape == null || shape.uniqueIndexes().isEmpty()) {
      keys.add(new Key(List.of("id"), true));
      keys.add(new Key(List.of(write.table().bare().replaceFirst("s$", "") + "_id"), true));
      write.compared().stream()
          .filter(value -> anyColumn)
          .map(value -> ColumnNames.bare(value.column()))
          .distinct()
          .forEach(column -> keys.add(new Key(List.of(column), false)));
      return keys;
    }
    List<String> identity =
        new ArrayList<>(
            shape.columns().stream()
                .filter(TableShape.Column::identity)
                .map(column -> ColumnNames.bare(column.name()))
                .toList());
    for (UniqueIndex index : shape.uniqueIndexes()) {
      Key whole =
          new Key(
              index.columns().stream().map(ColumnNames::bare).toList(),
              index.primary(),
              List.of(),
              index.primary() || (index.wholeColumns() && index.predicate() == null));
      keys.add(whole);
      // A key may also hold a partition's column, or one that a plugin or a constant fills in.
      keys.add(whole.only(column -> !isFilledIn(column, write)));
      for (String column : whole.columns) {
        if (index.primary() && (identity.remove(column) || column.equals("id"))) {
          keys.add(whole.only(column::equals));
        }
      }
    }
    identity.forEach(column -> keys.add(new Key(List.of(column), true)));
    return keys.stream()
        .filter(key -> !key.columns.isEmpty())
        .distinct()
        .sorted(Comparator.comparing(key -> !key.primary))
        .toList();
  }

  /** Whether the write compares each column of a key with one value. */
  boolean isPickedByKey(TableWrite write) {
    return keys(write, false).stream()
        .anyMatch(
            key ->
                key.columns().stream()
                    .allMatch(
                        column -> ColumnNames.valuesOf(column, write.compared()).size() == 1));
  }

  private static boolean isFilledIn(String column, TableWrite write) {
    return column.contains("tenant")
        || write.compared().stream()
            .anyMatch(
                value ->
                    value.value().placeholders() == 0
                        && ColumnNames.bare(value.column()).equals(column));
  }
}
