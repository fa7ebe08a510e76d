package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One call's hold on some rows of the lock table. A row is changed only along with an insert, so a
 * row that a transaction's snapshot shows as it is now vouches for the inserts made under it.
 */
public interface SlotLock {
  /**
   * What to lock.
   *
   * @param table the table that the call inserts into, as SQL
   * @param slots in ascending order, so that two calls do not deadlock
   * @param id a number that no other call has
   */
  record Request(
      Connection connection,
      Jdbc.Preparer preparer,
      String lockTable,
      String table,
      List<Long> slots,
      long id) {

    Jdbc sql(String text) {
      return new Jdbc(preparer).sql(text);
    }

    /** Reads from a row as it is now. */
    Jdbc lockRow(String columns, long slot) {
      String select = "SELECT " + columns + " FROM " + lockTable + " WHERE slot = ";
      return sql(select).value(slot).sql(" FOR UPDATE");
    }

    Jdbc insert(List<Long> some) {
      Jdbc insert = sql("INSERT INTO " + lockTable + " (slot, turn) VALUES ");
      String before = "(";
      for (long slot : some) {
        insert.sql(before).value(slot).sql(", ").value(id).sql(")");
        before = ", (";
      }
      return insert;
    }

    /** Writes one row at a time: a list could be run as a scan that locks others too. */
    void stamp(long turn, String note) throws SQLException {
      for (long slot : slots) {
        sql("UPDATE " + lockTable + " SET turn = ")
            .value(turn)
            .sql(", note = " + note + " WHERE slot = ")
            .value(slot)
            .update();
      }
    }
  }

  /** Reads from the first row that matches the call's condition. */
  interface Matches {
    @Nullable Object first(String expression) throws SQLException;
  }

  /** Whether no call has ever held these rows, so that none can have inserted under them. */
  boolean isFirst();

  /**
   * Whether a plain read shows all that earlier holders inserted. If not, a locking read does.
   *
   * @throws SQLException with state 40001 if only a new transaction can see it
   */
  boolean seesEarlierInserts() throws SQLException;

  /** Call after the insert, which must follow {@link #isFirst} or {@link #seesEarlierInserts}. */
  void recordInsert(Matches matches) throws SQLException;
}
