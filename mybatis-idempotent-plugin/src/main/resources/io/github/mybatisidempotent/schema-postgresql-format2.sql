-- mybatis-idempotent, storage format 2, for PostgreSQL. Seata's global transactions need it.
-- Times are microseconds since 1970 UTC.
CREATE TABLE IF NOT EXISTS idempotent_key (
  key_id        VARCHAR(32) COLLATE "C" NOT NULL,
  key_scope     BYTEA NOT NULL,
  key_value     BYTEA NOT NULL,
  claim_id      BIGINT NOT NULL,
  first_seen    BIGINT NOT NULL,
  expires_at    BIGINT,
  fingerprint   BYTEA,
  generated_key TEXT,
  shard_value   VARCHAR(255),
  PRIMARY KEY (key_id)
);
CREATE INDEX IF NOT EXISTS idempotent_key_expiry ON idempotent_key (expires_at) WHERE expires_at IS NOT NULL;
-- For @InsertIfAbsent. A slot is 24 bits of a hash, so there are at most 16,777,216 rows.
CREATE TABLE IF NOT EXISTS idempotent_lock (
  slot INT NOT NULL,
  turn BIGINT NOT NULL,
  note BIGINT,
  PRIMARY KEY (slot)
);
