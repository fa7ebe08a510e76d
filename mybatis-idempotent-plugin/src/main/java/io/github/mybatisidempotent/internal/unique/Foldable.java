package io.github.mybatisidempotent.internal.unique;

import io.github.mybatisidempotent.internal.dialect.BulkDialect;
import io.github.mybatisidempotent.internal.dialect.RepeatedInsert;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.dialect.TableShape.UniqueIndex;
import io.github.mybatisidempotent.internal.mapper.KeyProperties;
import io.github.mybatisidempotent.internal.sql.Fragment;
import io.github.mybatisidempotent.internal.sql.RowInsert;
import io.github.mybatisidempotent.internal.sql.Syntax;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Whether one text of a {@code @UniqueInsert} can be folded, on each table that it goes to.
 * Thread-safe.
 */
final class Foldable {
  private static final int MAX_SHAPES = 64;

  final @Nullable RowInsert insert;

  /** By identity, so that a table is judged again whenever its shape is read again. */
  private final Map<TableShape, Optional<RepeatedInsert>> judged =
      Collections.synchronizedMap(new IdentityHashMap<>(2));

  Foldable(String sql, Syntax syntax) {
    insert = RowInsert.read(sql, syntax).orElse(null);
  }

  /** Null if the rows have to go one by one. */
  @Nullable RepeatedInsert on(UniqueKey key, boolean overwrites, InsertCall call)
      throws SQLException {
    if (insert == null || !isPlain(key, call)) {
      return null;
    }
    Optional<RepeatedInsert> known = judged.get(key.table);
    if (known == null) {
      known = Optional.ofNullable(askCatalog(insert, key, overwrites, call));
      if (judged.size() >= MAX_SHAPES) {
        judged.clear();
      }
      judged.put(key.table, known);
    }
    return known.orElse(null);
  }

  private static boolean isPlain(UniqueKey key, InsertCall call) {
    return call.dialect.bulk().foldsChanges()
        && !key.table.hasTriggers()
        && key.index.isPlain()
        && key.table.uniqueIndexes().stream().noneMatch(UniqueIndex::deferrable)
        && key.firstRowsKey.size() == key.columns.size()
        && key.firstRowsKey.stream().allMatch(Fragment::isConstant)
        && (call.inserts.reportsAnyKey()
            || !key.unreported.isEmpty()
            || KeyProperties.of(call.statement).size() <= 1);
  }

  private static @Nullable RepeatedInsert askCatalog(
      RowInsert insert, UniqueKey key, boolean overwrites, InsertCall call) throws SQLException {
    BulkDialect bulk = call.dialect.bulk();
    Connection jdbc = call.connection.jdbc();
    try {
      return !bulk.showsTriggers(insert.table(), jdbc)
              || bulk.tiesRowsByForeignKey(key.table, insert.table(), jdbc, false)
              || (overwrites && bulk.checksReferencesLate(key.table, key.overwrite.columns(), jdbc))
          ? null
          : RepeatedInsert.of(insert, key.table, bulk, jdbc);
    } catch (SQLException closedToThisUser) {
      if (call.dialect.failureAborts() || call.dialect.endsAllTries(closedToThisUser, jdbc)) {
        throw closedToThisUser;
      }
      return null;
    }
  }
}
