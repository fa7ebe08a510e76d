-- mybatis-idempotent, storage format 1, for H2.
-- Times are microseconds since 1970 UTC.
CREATE TABLE IF NOT EXISTS idempotent_key (
  key_scope     VARBINARY(255) NOT NULL,
  key_value     VARBINARY(255) NOT NULL,
  claim_id      BIGINT NOT NULL,
  first_seen    BIGINT NOT NULL,
  expires_at    BIGINT,
  fingerprint   VARBINARY(32),
  generated_key VARCHAR,
  shard_value   VARCHAR(255),
  PRIMARY KEY (key_scope, key_value)
);
CREATE INDEX IF NOT EXISTS idempotent_key_expiry ON idempotent_key (expires_at);
-- For @InsertIfAbsent. A slot is 24 bits of a hash, so there are at most 16,777,216 rows.
CREATE TABLE IF NOT EXISTS idempotent_lock (
  slot INT NOT NULL,
  turn BIGINT NOT NULL,
  note BIGINT,
  PRIMARY KEY (slot)
);
