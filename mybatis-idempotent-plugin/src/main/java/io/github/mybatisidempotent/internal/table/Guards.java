package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.sql.TableName;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/** Finds, on one database, the guarded tables that a name in SQL stands for. Thread-safe. */
final class Guards {
  private static final int MAX_NAMES = 4096;

  /**
   * What one name stands for.
   *
   * @param lasting false if it may mean something else at a later call
   * @param namesakes the guarded tables that it would be if its schema were the current one
   */
  record Found(List<Guard> guards, boolean lasting, List<GuardedTable> namesakes) {}

  /** The guarded tables that have passed the check of their {@link OtherNames}. */
  final Passes withNoOtherWriter = new Passes();

  /** The other tables that have passed it. */
  final Passes sharingNoRows = new Passes();

  /** The guarded tables that have passed the check of their {@link Namesakes}. */
  final Passes withNoWriterElsewhere = new Passes();

  /** The namesakes that have passed it. */
  final Passes archives = new Passes();

  final LinkedNames linked;

  final List<GuardedTable> tables;
  final List<TableName> names;
  private final Map<TableName, Found> known = new ConcurrentHashMap<>();

  /** Declared tables come first. */
  Guards(List<GuardedTable> tables) {
    this.tables = tables;
    names = tables.stream().map(GuardedTable::name).toList();
    linked = new LinkedNames(names);
  }

  Found of(TableName written, SessionConnection connection, MappedStatement statement)
      throws SQLException {
    Found found = known.get(written);
    if (found == null) {
      found = find(written, connection, statement);
      if (known.size() >= MAX_NAMES) {
        known.clear();
      }
      if (found.lasting) {
        known.put(written, found);
      }
    }
    return found;
  }

  /** For this very search path, whereas {@link #of} may also give what another one guards. */
  Found find(TableName written, SessionConnection connection, MappedStatement statement)
      throws SQLException {
    List<Guard> guards = new ArrayList<>();
    List<GuardedTable> namesakes = new ArrayList<>();
    boolean lasting = true;
    for (GuardedTable table : tables) {
      if (!table.name().mayBe(written)
          || guards.stream().anyMatch(guard -> guard.table().hasColumn(table.column()))) {
        continue;
      }
      boolean same = connection.isSameTable(table.name(), written, statement);
      TableShape shape =
          connection.verify(
              statement, written.toString(), read -> requireVersion(table, same, read));
      // A catalog that lists no columns has not shown that the version is missing.
      shape = shape == null || shape.columns().isEmpty() ? null : shape;
      if (shape != null && same && !hasVersion(table, shape)) {
        // It is another database's table of that name, or the column is yet to be added.
        shape = connection.shape(statement, written.toString());
        lasting = false;
      }
      if (same && (shape == null || hasVersion(table, shape))) {
        guards.add(new Guard(table, shape));
      }
      lasting &=
          shape == null
              || !shape.is(
                  same ? TableShape.Trait.UNLIKE_NAMESAKES : TableShape.Trait.HAS_NAMESAKES);
      // In another schema, the name without one may lead to the table of the name that has one.
      if (!same
          && table.name().inSchemaOfEither(written) != null
          && (shape == null || hasVersion(table, shape))) {
        lasting &= !connection.hasSearchPath();
        if (shape != null
            && connection.dialect().covers(table.name(), written, connection.jdbc())
            && written.schema().isPresent()) {
          namesakes.add(table);
        }
      }
    }
    return new Found(guards, lasting, guards.isEmpty() ? namesakes : List.of());
  }

  /** Refuses a declared table that has no integer column for the version. */
  static @Nullable TableShape requireVersion(
      GuardedTable table, boolean same, @Nullable TableShape shape) {
    if (same
        && table.declared()
        && !table.name().isPattern()
        && shape != null
        && !hasVersion(table, shape)) {
      TableShape.Column column = shape.column(table.column());
      throw new InvalidGuardException(
          "The table "
              + table.name()
              + " is declared as versioned, and "
              + (column == null
                  ? "has no column " + table.column()
                  : "its column "
                      + table.column()
                      + " is "
                      + (column.generated() ? "generated" : "a " + column.sqlType()))
              + ". Give it a BIGINT NOT NULL DEFAULT 0, or name its version column, as in "
              + table.name()
              + ":lock_version.");
    }
    return shape;
  }

  private static boolean hasVersion(GuardedTable table, TableShape shape) {
    TableShape.Column column = shape.column(table.column());
    return column != null && column.largestInteger() >= 0 && !column.generated();
  }
}
