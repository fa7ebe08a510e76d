package io.github.mybatisidempotent.internal.dedup;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One row of the dedup table. */
public final class StoredKey {
  static final String COLUMNS =
      "key_scope, key_value, claim_id, first_seen, expires_at, fingerprint, generated_key";

  final Key key;
  final long claimId;
  final byte @Nullable [] fingerprint;
  private final long firstSeen;
  private final @Nullable Long expiresAt;
  private final @Nullable String generatedKey;

  StoredKey(ResultSet row) throws SQLException {
    key = Key.stored(row.getBytes(1), row.getBytes(2));
    claimId = row.getLong(3);
    firstSeen = row.getLong(4);
    long expiry = row.getLong(5);
    expiresAt = row.wasNull() ? null : expiry;
    fingerprint = row.getBytes(6);
    generatedKey = row.getString(7);
  }

  public Instant firstSeen() {
    return instant(firstSeen);
  }

  public @Nullable Instant expiresAt() {
    return expiresAt == null ? null : instant(expiresAt);
  }

  /** Empty unless a REPLAY method claimed the key. */
  public List<@Nullable Object> generatedValues() {
    return generatedKey == null ? List.of() : GeneratedValues.decode(generatedKey);
  }

  private static Instant instant(long micros) {
    return Instant.EPOCH.plus(micros, ChronoUnit.MICROS);
  }
}
