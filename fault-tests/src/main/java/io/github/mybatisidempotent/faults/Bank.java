package io.github.mybatisidempotent.faults;

import io.github.mybatisidempotent.fixtures.TestDatabase;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The business tables. No unique index guards a request's id, so only the plugin can. */
final class Bank {
  static final int ACCOUNTS = 200;
  static final long OPENING_BALANCE = 1_000_000_000;

  private Bank() {}

  static void create(TestDatabase database) {
    String id = "id " + database.vendor().identity();
    database.runScript(database.vendor().schemaResource());
    database.execute(
        "CREATE TABLE account (id INT PRIMARY KEY, balance BIGINT NOT NULL, version BIGINT NOT NULL)",
        "CREATE TABLE orders (" + id + ", request_id VARCHAR(40), amount BIGINT)",
        "CREATE TABLE receipt (" + id + ", request_id VARCHAR(40))",
        IntStream.range(0, ACCOUNTS)
            .mapToObj(account -> "(" + account + ", " + OPENING_BALANCE + ", 0)")
            .collect(Collectors.joining(", ", "INSERT INTO account VALUES ", "")));
  }
}
