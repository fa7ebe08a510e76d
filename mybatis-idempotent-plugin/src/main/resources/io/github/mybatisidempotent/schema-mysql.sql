-- mybatis-idempotent, storage format 1, for MySQL and MariaDB.
-- Times are microseconds since 1970 UTC.
CREATE TABLE IF NOT EXISTS idempotent_key (
  key_scope     VARBINARY(255) NOT NULL,
  key_value     VARBINARY(255) NOT NULL,
  claim_id      BIGINT NOT NULL,
  first_seen    BIGINT NOT NULL,
  expires_at    BIGINT,
  fingerprint   VARBINARY(32),
  generated_key TEXT CHARACTER SET ascii,
  shard_value   VARCHAR(255) CHARACTER SET utf8mb4,
  touches       BIGINT NOT NULL DEFAULT 0,
  PRIMARY KEY (key_scope, key_value),
  KEY idempotent_key_expiry (expires_at)
) ENGINE = InnoDB;
-- For @InsertIfAbsent. A slot is 24 bits of a hash, so there are at most 16,777,216 rows.
CREATE TABLE IF NOT EXISTS idempotent_lock (
  slot INT NOT NULL,
  turn BIGINT NOT NULL,
  note BIGINT,
  PRIMARY KEY (slot)
) ENGINE = InnoDB;
