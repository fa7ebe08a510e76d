-- mybatis-idempotent, storage format 2, for MySQL and MariaDB. Seata's global transactions need it.
-- Times are microseconds since 1970 UTC.
CREATE TABLE IF NOT EXISTS idempotent_key (
  key_id        CHAR(32) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  key_scope     VARBINARY(255) NOT NULL,
  key_value     VARBINARY(255) NOT NULL,
  claim_id      BIGINT NOT NULL,
  first_seen    BIGINT NOT NULL,
  expires_at    BIGINT,
  fingerprint   VARBINARY(32),
  generated_key TEXT CHARACTER SET ascii,
  shard_value   VARCHAR(255) CHARACTER SET utf8mb4,
  PRIMARY KEY (key_id),
  KEY idempotent_key_expiry (expires_at)
) ENGINE = InnoDB;
-- For @InsertIfAbsent. A slot is 24 bits of a hash, so there are at most 16,777,216 rows.
CREATE TABLE IF NOT EXISTS idempotent_lock (
  slot INT NOT NULL,
  turn BIGINT NOT NULL,
  note BIGINT,
  PRIMARY KEY (slot)
) ENGINE = InnoDB;
