package io.github.mybatisidempotent.internal.version;

import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.SQLException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An object as it was when its save of one row joined a batch. By the flush, the caller may have
 * filled it with another row.
 */
public final class SavedObject {
  private final RowPicked row;
  private final ObjectState state;
  private final @Nullable ShownKey key;

  /** {@code mapped} gives a column's property, where a mapper library knows it. */
  public SavedObject(
      Object holder,
      RowPicked row,
      Function<String, @Nullable String> mapped,
      SessionConnection connection)
      throws SQLException {
    this.row = row;
    key = row.keyIn(holder, mapped, connection);
    state = new ObjectState(holder);
  }

  /** Whether anything in it may have changed. */
  public boolean hasChanged() {
    return state.hasChanged();
  }

  /** Whether it has all of its row's key, so that another row of that table would show. */
  public boolean hasKey() {
    return key == null || key.isWhole();
  }

  /** Whether its key is still that row's, given what the save's arguments pick now. */
  public boolean keepsItsKey(RowPicked now, SessionConnection connection) throws SQLException {
    if (key != null && key.hasChanged()) {
      return false;
    }
    // The caller may have reused a wrapper for the next object.
    return row.isSameAs(now, connection)
        || (key != null && key.isMappedWhole() && !row.isApartFrom(now, connection));
  }
}
