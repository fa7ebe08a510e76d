-- mybatis-idempotent, from storage format 1 to 2, for MySQL and MariaDB. Every key is kept.
-- Stop the applications first. One that goes on running fails at each claim until it is restarted.
ALTER TABLE idempotent_key
  DROP COLUMN touches,
  ADD COLUMN key_id CHAR(32) CHARACTER SET ascii COLLATE ascii_bin FIRST;
UPDATE idempotent_key
  SET key_id = LEFT(SHA2(CONCAT(CHAR(LENGTH(key_scope)), key_scope, key_value), 256), 32);
ALTER TABLE idempotent_key
  MODIFY key_id CHAR(32) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  DROP PRIMARY KEY,
  ADD PRIMARY KEY (key_id);
