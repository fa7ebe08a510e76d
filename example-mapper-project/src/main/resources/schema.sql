CREATE TABLE IF NOT EXISTS idem_example_account (
  id      BIGINT AUTO_INCREMENT PRIMARY KEY,
  owner   VARCHAR(100) NOT NULL,
  points  BIGINT NOT NULL,
  version BIGINT NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- request_id has no unique index: the dedup table is all that stops a second row.
CREATE TABLE IF NOT EXISTS idem_example_order (
  id         BIGINT AUTO_INCREMENT PRIMARY KEY,
  request_id VARCHAR(255) NOT NULL,
  item       VARCHAR(100) NOT NULL,
  quantity   INT NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
