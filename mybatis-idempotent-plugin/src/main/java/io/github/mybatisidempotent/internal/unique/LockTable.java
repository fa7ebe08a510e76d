package io.github.mybatisidempotent.internal.unique;

import io.github.mybatisidempotent.internal.dialect.SlotLock;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.SQLException;
import java.util.List;
import org.apache.ibatis.mapping.MappedStatement;

/** The table whose rows {@code @InsertIfAbsent} takes turns on. */
public final class LockTable {
  private LockTable() {}

  /** Refuses a table on which two calls could hold one slot. {@code prefix} starts the message. */
  public static void verify(SessionConnection connection, MappedStatement statement, String prefix)
      throws SQLException {
    connection.verifyOwn(
        statement,
        connection.shared.lockTable(),
        null,
        prefix + "The lock table ",
        check ->
            check
                .uniqueKey("slot")
                .integer("slot", Integer.MAX_VALUE)
                .signed("slot")
                .integer("turn", Long.MAX_VALUE)
                .signed("turn")
                .integer("note", Long.MAX_VALUE)
                .signed("note")
                .nullByDefault("note"));
  }

  /** Waits for some slots, and holds them until the transaction ends. */
  static SlotLock lock(InsertCall call, String table, List<Long> slots) throws SQLException {
    SessionConnection connection = call.connection;
    return call.inserts.lockSlots(
        new SlotLock.Request(
            connection.jdbc(),
            connection.unseenPreparer(call.statement, null),
            connection.shared.lockTable(),
            table,
            slots,
            connection.shared.nextClaimId()));
  }
}
