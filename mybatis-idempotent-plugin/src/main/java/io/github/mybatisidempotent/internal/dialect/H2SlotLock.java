package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.sql.Names;
import io.github.mybatisidempotent.internal.sql.Syntax;
import io.github.mybatisidempotent.internal.write.Request;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A turn on H2. Its REPEATABLE READ takes each table's snapshot at the first read of that table, so
 * a current lock row proves nothing about another table, and no read sees past a snapshot. A lock
 * row therefore keeps the id of the row last inserted under it, with its table in {@code note}: a
 * transaction that sees that row sees all before it.
 */
final class H2SlotLock implements SlotLock {
  private static final int MAX_ATTEMPTS = 3;
  private static final int DUPLICATE_KEY = 23505;

  private record Inserted(long rowId, @Nullable Object table) {}

  private final Request request;
  private final List<Inserted> earlier = new ArrayList<>();

  H2SlotLock(Request request) throws SQLException {
    this.request = request;
    for (long slot : request.slots()) {
      lock(slot);
    }
  }

  @Override
  public boolean isFirst() {
    return earlier.isEmpty();
  }

  @Override
  public boolean seesEarlierInserts() throws SQLException {
    if (request.connection().getTransactionIsolation() != Connection.TRANSACTION_REPEATABLE_READ) {
      return true;
    }
    for (Inserted row : earlier) {
      if (row.table != null && !(row.table.equals(tableId()) && sees(row.rowId))) {
        requireWholeTableCurrent();
        return true;
      }
    }
    return true;
  }

  @Override
  public void recordInsert(Matches matches) throws SQLException {
    // A row that does not match its own condition has no id that we could find.
    long rowId = matches.first("_ROWID_") instanceof Number id ? id.longValue() : Long.MIN_VALUE;
    request.stamp(rowId, String.valueOf(tableId()));
  }

  private void lock(long slot) throws SQLException {
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      if (earlier.addAll(
          request
              .lockRow("turn, note", slot)
              .query(row -> new Inserted(row.getLong(1), row.getObject(2))))) {
        return;
      }
      try {
        request.insert(List.of(slot)).update();
        return;
      } catch (SQLException e) {
        if (e.getErrorCode() != DUPLICATE_KEY) {
          throw e;
        }
      }
    }
    throw Failure.snapshotTooOld("A row was written after this transaction took its snapshot.");
  }

  /** The lock makes it fail if the snapshot's row is an older one with the same id. */
  private boolean sees(long rowId) throws SQLException {
    return request
        .sql("SELECT 1 FROM " + request.table() + " WHERE _ROWID_ = ")
        .value(rowId)
        .sql(" FOR UPDATE")
        .exists();
  }

  /**
   * A row that is not in the snapshot is deleted or too new. It is deleted if the snapshot's rows
   * are all unchanged, which locking them shows, and the table has no others.
   */
  private void requireWholeTableCurrent() throws SQLException {
    int visible =
        request.sql("SELECT 1 FROM " + request.table() + " FOR UPDATE").query(row -> true).size();
    List<String> name = Names.parts(request.table().toUpperCase(Locale.ROOT), Syntax.H2);
    List<Long> stored =
        request
            .sql(
                "SELECT ROW_COUNT_ESTIMATE FROM INFORMATION_SCHEMA.TABLES WHERE UPPER(TABLE_NAME) = ")
            .value(tableName())
            .sql(" AND UPPER(TABLE_SCHEMA) = UPPER(COALESCE(")
            .value(name.size() > 1 ? name.get(name.size() - 2) : null)
            .sql(", CURRENT_SCHEMA))")
            .query(row -> row.getLong(1));
    if (!stored.equals(List.of((long) visible))) {
      throw Failure.snapshotTooOld(
          "The row last inserted under this key may be too new for this transaction."
              + " To delete from a table and then insert into it, use READ COMMITTED on H2.");
    }
  }

  private Long tableId() {
    return (long) tableName().hashCode();
  }

  private String tableName() {
    List<String> parts = Names.parts(request.table(), Syntax.H2);
    return parts.get(parts.size() - 1).toUpperCase(Locale.ROOT);
  }
}
