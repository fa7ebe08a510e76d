-- mybatis-idempotent, stored results, for PostgreSQL. Run it after the DDL of either format.
-- Applications that use the table may go on running. Their claims wait while the index is built,
-- unless you build it with CREATE INDEX CONCURRENTLY, outside a transaction.
ALTER TABLE idempotent_key
  ADD COLUMN IF NOT EXISTS result_value      BYTEA,
  ADD COLUMN IF NOT EXISTS result_claim      BIGINT,
  ADD COLUMN IF NOT EXISTS result_expires_at BIGINT;
CREATE INDEX IF NOT EXISTS idempotent_key_result_expiry ON idempotent_key (result_expires_at) WHERE result_expires_at IS NOT NULL;
