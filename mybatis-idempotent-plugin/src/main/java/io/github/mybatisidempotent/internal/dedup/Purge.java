package io.github.mybatisidempotent.internal.dedup;

import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import java.sql.SQLException;
import java.util.List;

/**
 * One pass over what has expired in one physical table, a chunk at a time. It never waits for a
 * lock while it holds one, so it cannot deadlock with a writer or another purger.
 */
public final class Purge {
  /** MariaDB turns a list of 1,000 values into a subquery, which it may run as a scan. */
  static final int CHUNK = 900;

  private record Expired(Key key, long at) {}

  private final DedupTable table;
  private final String expiry;
  private final int chunk;

  /** Deleted rows stay in the index for a while, so each chunk starts where the last one ended. */
  private long from = Long.MIN_VALUE;

  private long reached = Long.MIN_VALUE;
  private boolean full = true;

  private Purge(DedupTable table, String expiry) {
    this.table = table;
    this.expiry = expiry;
    chunk = table.dialect.skipsLockedRows() ? CHUNK : 1;
  }

  /** Deletes expired keys from one of the table's {@linkplain DedupTable#parts parts}. */
  public static Purge ofKeys(DedupTable part) {
    return new Purge(part, "expires_at");
  }

  /** Clears the expired results that a process which knows of none has left in live keys. */
  public static Purge ofResults(DedupTable part) {
    return new Purge(part, ResultColumns.EXPIRY);
  }

  /** Call before each chunk, once the last one has committed. */
  public boolean advance() {
    from = reached;
    return full;
  }

  /** Returns how many rows it found. It can run again after a rollback. */
  public int runChunk() throws SQLException {
    long now = table.readClock();
    List<Expired> found =
        table
            .sql(
                "SELECT key_scope, key_value, "
                    + expiry
                    + " FROM "
                    + table.name
                    + " WHERE "
                    + expiry
                    + " BETWEEN ")
            .value(from)
            .sql(" AND ")
            .value(now)
            .sql(" ORDER BY " + expiry + " LIMIT " + chunk)
            .sql(table.dialect.skipsLockedRows() ? " FOR UPDATE SKIP LOCKED" : "")
            .query(
                row -> new Expired(Key.stored(row.getBytes(1), row.getBytes(2)), row.getLong(3)));
    full = found.size() == chunk;
    if (!found.isEmpty()) {
      reached = found.get(found.size() - 1).at;
      change(found.stream().map(Expired::key).sorted().toList(), now);
    }
    return found.size();
  }

  /** Where the SELECT has taken no lock, a key may have been taken over since. */
  private void change(List<Key> keys, long now) throws SQLException {
    KeyRows rows = table.rows();
    if (expiry.equals(ResultColumns.EXPIRY)) {
      table
          .sql(ResultColumns.clear(table.name) + rows.where() + " AND " + expiry + " <= ?")
          .batch(
              keys.stream().map(key -> DedupTable.join(rows.values(key), List.of(now))).toList());
      return;
    }
    Jdbc delete = table.sql(table.dialect.deleteByKeys(table.name, table.shape(), rows.format()));
    (keys.size() == 1 ? rows.where(delete, keys.get(0)) : rows.where(delete, keys))
        .sql(" AND expires_at <= ")
        .value(now)
        .update();
  }
}
