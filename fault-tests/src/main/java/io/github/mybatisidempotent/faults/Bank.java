package io.github.mybatisidempotent.faults;

import io.github.mybatisidempotent.fixtures.TestDatabase;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The business tables. No unique index guards a request's id, so only the plugin can. */
final class Bank {
  static final int ACCOUNTS = 200;
  static final long OPENING_BALANCE = 1_000_000_000;
  static final int PRODUCTS = 100;

  private Bank() {}

  /**
   * @param requests the stock is set so that products sell out all through a run of this size
   * @param guarded false to leave out the unique index that {@code @UniqueInsert} rests on
   */
  static void create(TestDatabase database, int requests, boolean guarded) {
    String id = "id " + database.vendor().identity() + ", request_id VARCHAR(40)";
    database.runScript(database.vendor().schemaResource());
    database.runScript(database.vendor().resultsResource());
    database.execute(
        "CREATE TABLE account (id INT PRIMARY KEY, balance BIGINT NOT NULL, version BIGINT NOT NULL)",
        "CREATE TABLE product (id INT PRIMARY KEY, stock BIGINT NOT NULL, opening BIGINT NOT NULL)",
        "CREATE TABLE orders (" + id + ", amount BIGINT)",
        "CREATE TABLE payment (" + id + ", amount BIGINT)",
        "CREATE TABLE receipt (" + id + ")",
        "CREATE TABLE profile ("
            + id
            + ", name INT NOT NULL, amount BIGINT, version BIGINT NOT NULL DEFAULT 0)",
        "CREATE TABLE subscriber (" + id + ", name INT NOT NULL, amount BIGINT)",
        "CREATE TABLE booking (" + id + ", name INT NOT NULL, amount BIGINT)",
        "CREATE UNIQUE INDEX profile_name ON profile (name)",
        "CREATE " + (guarded ? "UNIQUE " : "") + "INDEX subscriber_name ON subscriber (name)",
        "CREATE INDEX booking_name ON booking (name)",
        insert("account", ACCOUNTS, account -> OPENING_BALANCE + ", 0"),
        insert(
            "product",
            PRODUCTS,
            product -> stock(product, requests) + ", " + stock(product, requests)));
  }

  /** How many names the unique inserts choose from: enough that new ones come up to the end. */
  static int names(int requests) {
    return Math.max(50, requests / 20);
  }

  private static long stock(int product, int requests) {
    return (long) product * requests / 7_000;
  }

  private static String insert(String table, int rows, IntFunction<String> values) {
    return IntStream.range(0, rows)
        .mapToObj(id -> "(" + id + ", " + values.apply(id) + ")")
        .collect(Collectors.joining(", ", "INSERT INTO " + table + " VALUES ", ""));
  }
}
