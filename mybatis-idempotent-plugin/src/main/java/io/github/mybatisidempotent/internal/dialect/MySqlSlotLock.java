package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import io.github.mybatisidempotent.internal.write.Request;
import java.sql.SQLException;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/**
 * A turn on InnoDB. Under REPEATABLE READ only a locking read shows rows newer than the snapshot,
 * and its gap locks make neighbouring keys deadlock. So it is kept for the call whose lock row has
 * changed since the snapshot, which takes a rival for the same key.
 *
 * <p>Once a transaction has changed a lock row, it sees that row as it is now, though its snapshot
 * may still lack earlier inserts. It then leaves its connection's id in {@code note}.
 */
final class MySqlSlotLock implements SlotLock {
  private final Request request;

  /** The turn of each row as the snapshot shows it, where that can be trusted. */
  private final Map<Long, Long> seen = new HashMap<>();

  private boolean behind;

  MySqlSlotLock(Request request) throws SQLException {
    this.request = request;
    // An update that changes nothing locks the row, and leaves it out of this transaction's view.
    request.insert(request.slots()).sql(" ON DUPLICATE KEY UPDATE slot = slot").update();
    Jdbc select =
        request.sql(
            "SELECT slot, turn FROM "
                + request.lockTable()
                + " WHERE NOT (note <=> CONNECTION_ID())");
    String before = " AND slot IN (";
    for (long slot : request.slots()) {
      select.sql(before).value(slot);
      before = ", ";
    }
    select
        .sql(")")
        .query(row -> Map.entry(row.getLong(1), row.getLong(2)))
        .forEach(row -> seen.put(row.getKey(), row.getValue()));
  }

  @Override
  public boolean isFirst() {
    return Collections.frequency(seen.values(), request.id()) == request.slots().size();
  }

  @Override
  public boolean seesEarlierInserts() throws SQLException {
    for (long slot : request.slots()) {
      behind = behind || !Objects.equals(seen.get(slot), currentTurn(slot));
    }
    return !behind;
  }

  @Override
  public void recordInsert(Matches matches) throws SQLException {
    if (!isFirst()) {
      request.stamp(request.id(), behind ? "CONNECTION_ID()" : "NULL");
    }
  }

  private Long currentTurn(long slot) throws SQLException {
    return request.lockRow("turn", slot).query(row -> row.getLong(1)).get(0);
  }
}
