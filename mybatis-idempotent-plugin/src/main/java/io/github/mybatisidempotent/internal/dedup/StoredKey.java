package io.github.mybatisidempotent.internal.dedup;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One row of the dedup table.
 *
 * @param hasResult whether the result was read, and belongs to this use of the key
 * @param result null for a result that is null
 */
@SuppressWarnings("ArrayRecordComponent") // Rows are never compared.
public record StoredKey(
    Key key,
    long claimId,
    Instant firstSeen,
    @Nullable Instant expiresAt,
    byte @Nullable [] fingerprint,
    @Nullable String generatedKey,
    boolean hasResult,
    byte @Nullable [] result) {
  static final String COLUMNS =
      "key_scope, key_value, claim_id, first_seen, expires_at, fingerprint, generated_key";

  /**
   * Takes the place of the random claim id once the request's write has matched no row. It is
   * stored, so it can never change.
   */
  static final long MATCHED_NO_ROW = -7_777_777_777_777_777_777L;

  /** Read after {@link #COLUMNS}, where a result is wanted. */
  static final String RESULT_COLUMNS = ", " + ResultColumns.CLAIM + ", " + ResultColumns.VALUE;

  static StoredKey read(ResultSet row, boolean withResult) throws SQLException {
    Key key = Key.stored(row.getBytes(1), row.getBytes(2));
    Instant expiry = row.getObject(5) == null ? null : instant(row.getLong(5));
    long claim = row.getLong(3);
    boolean hasResult = withResult && row.getLong(8) == claim && !row.wasNull();
    return new StoredKey(
        key,
        claim,
        instant(row.getLong(4)),
        expiry,
        row.getBytes(6),
        row.getString(7),
        hasResult,
        hasResult ? row.getBytes(9) : null);
  }

  /** Empty unless a REPLAY method claimed the key. */
  public List<@Nullable Object> generatedValues() {
    return generatedKey == null ? List.of() : GeneratedValues.decode(generatedKey);
  }

  public boolean matchedNoRow() {
    return claimId == MATCHED_NO_ROW;
  }

  boolean hasExpired(long nowMicros) {
    return expiresAt != null && !expiresAt.isAfter(instant(nowMicros));
  }

  private static Instant instant(long micros) {
    return Instant.EPOCH.plus(micros, ChronoUnit.MICROS);
  }
}
