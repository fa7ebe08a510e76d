package io.github.mybatisidempotent.internal.version;

import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.SQLException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An object as it was when its save of one row joined a batch. By the flush, the caller may have
 * filled it with another row.
 */
final class SavedObject {
  /** Each of a batch's objects may lead to all the others. */
  private static final int MAX_VALUES = 500;

  /** Where the key tells the row, to count as changed costs the object little. */
  private static final int MAX_VALUES_BESIDE_A_KEY = 64;

  /** Whether another row would show in its key: it has all of it, and no shard has the same. */
  final boolean keyTellsItsRow;

  private final RowPicked row;
  private final ObjectState state;
  private final @Nullable ShownKey key;

  /** {@code mapped} gives a column's property, where a mapper library knows it. */
  SavedObject(
      Object holder,
      RowPicked row,
      boolean sharded,
      Function<String, @Nullable String> mapped,
      SessionConnection connection)
      throws SQLException {
    this.row = row;
    key = row.keyIn(holder, mapped, connection);
    keyTellsItsRow = !sharded && (key == null || key.isWhole());
    state = new ObjectState(holder, keyTellsItsRow ? MAX_VALUES_BESIDE_A_KEY : MAX_VALUES);
  }

  /** Whether anything in it may have changed. */
  boolean hasChanged() {
    return state.hasChanged();
  }

  /** Whether its key is still that row's, given what the save's arguments pick now. */
  boolean keepsItsKey(RowPicked now, SessionConnection connection) throws SQLException {
    if (key != null && key.hasChanged()) {
      return false;
    }
    // The caller may have reused a wrapper for the next object.
    return row.hasKeyOf(now, connection)
        || (key != null && key.isMappedWhole() && !row.hasOtherTableThan(now, connection));
  }
}
