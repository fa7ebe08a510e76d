-- mybatis-idempotent, from storage format 1 to 2, for PostgreSQL. Every key is kept.
-- Stop the applications first. One that goes on running fails at each claim until it is restarted.
ALTER TABLE idempotent_key
  DROP CONSTRAINT idempotent_key_pkey,
  ADD COLUMN key_id VARCHAR(32) COLLATE "C";
UPDATE idempotent_key
  SET key_id = left(encode(sha256(set_byte(decode('00', 'hex'), 0, length(key_scope)) || key_scope || key_value), 'hex'), 32);
ALTER TABLE idempotent_key ADD PRIMARY KEY (key_id);
