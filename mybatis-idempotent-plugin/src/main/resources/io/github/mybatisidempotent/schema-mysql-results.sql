-- mybatis-idempotent, stored results, for MySQL and MariaDB. Run it once, after the DDL of either format.
-- Applications that use the table may go on running.
ALTER TABLE idempotent_key
  ADD COLUMN result_value      MEDIUMBLOB,
  ADD COLUMN result_claim      BIGINT,
  ADD COLUMN result_expires_at BIGINT,
  ADD KEY idempotent_key_result_expiry (result_expires_at);
