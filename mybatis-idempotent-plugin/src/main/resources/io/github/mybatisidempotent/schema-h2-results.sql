-- mybatis-idempotent, stored results, for H2. Run it after schema-h2.sql.
ALTER TABLE idempotent_key ADD COLUMN IF NOT EXISTS result_value BLOB;
ALTER TABLE idempotent_key ADD COLUMN IF NOT EXISTS result_claim BIGINT;
ALTER TABLE idempotent_key ADD COLUMN IF NOT EXISTS result_expires_at BIGINT;
CREATE INDEX IF NOT EXISTS idempotent_key_result_expiry ON idempotent_key (result_expires_at);
