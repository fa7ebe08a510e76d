package io.github.mybatisidempotent.internal.dedup;

import io.github.mybatisidempotent.ResultCodec;
import io.github.mybatisidempotent.internal.dialect.ShapeCheck;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * The columns that a script adds to the dedup table for stored results.
 *
 * <p>A process that does not know of them leaves them as they are when it takes an expired key
 * over. So a result names the claim that it belongs to, and has an expiry of its own by which a
 * purge finds it.
 */
final class ResultColumns {
  static final String VALUE = "result_value";
  static final String CLAIM = "result_claim";
  static final String EXPIRY = "result_expires_at";

  private ResultColumns() {}

  static boolean areIn(TableShape table) {
    return table.column(CLAIM) != null
        && table.column(VALUE) != null
        && table.column(EXPIRY) != null;
  }

  static void check(ShapeCheck check) {
    check
        .addedForResults()
        .largeBytes(VALUE, ResultCodec.MAX_BYTES)
        .integer(CLAIM, Long.MAX_VALUE)
        .signed(CLAIM)
        .integer(EXPIRY, DedupTable.MAX_MICROS)
        .nullByDefault(VALUE, CLAIM, EXPIRY);
  }

  /** Returns false if the key is no longer held by that claim. */
  static boolean store(DedupTable part, Key key, long claim, byte @Nullable [] value)
      throws SQLException {
    Jdbc update = part.undoable("UPDATE " + part.name + " SET " + CLAIM + " = ").value(claim);
    if (value != null) {
      update.sql(", " + VALUE + " = ").value(value);
    }
    return part.rows().where(update, key).sql(" AND claim_id = ").value(claim).update() == 1;
  }

  /** What a purge does to a result whose key lives on. Its WHERE clause follows. */
  static String clear(String table) {
    return "UPDATE "
        + table
        + " SET "
        + VALUE
        + " = NULL, "
        + CLAIM
        + " = NULL, "
        + EXPIRY
        + " = NULL";
  }
}
