package io.github.mybatisidempotent;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.math.BigDecimal;
import java.sql.Timestamp;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A seeded statement for the table {@code sample}, and a list of rows for it. */
final class RandomRows {
  private static final int STORED = 16;

  private static final List<String> ASSIGNMENTS =
      List.of(
          "n = #{n}",
          "n = n + #{n}",
          "big = #{big}",
          "big = big - #{n}",
          "big = n",
          "price = #{price}",
          "price = price + #{price}",
          "price = #{n}",
          "note = #{note}",
          "note = #{note}",
          "note = #{price}",
          "note = 'fixed'",
          "padded = #{note}",
          "flag = #{flag}",
          "ratio = #{ratio}",
          "seen = #{seen}",
          "seen = #{stamp}",
          "born = #{born}",
          "born = #{seen}",
          "raw = #{raw}",
          "ticket = #{ticket}");

  private static final List<String> KEYS =
      List.of(
          "id = #{id}",
          "id = #{id}",
          "id = #{id}",
          "code = #{code}",
          "shelf = #{shelf} AND slot = #{slot}",
          "shelf = 1 AND slot = #{slot}",
          "slot = #{slot}");

  private static final List<String> CONDITIONS =
      List.of(
          "",
          "",
          "",
          " AND n >= #{floor}",
          " AND price + #{price} > -900",
          " AND state = #{state}",
          " AND (note IS NULL OR n < 5000)",
          " AND state IN ('open', 'new')");

  private static final List<String> TEXTS =
      List.of("", "a", "A ", " b", "5", "05.10", "it's", "back\\slash", "é", "😀", "?", "NULL");

  final String sql;
  private final Random random;
  private final Vendor vendor;
  private final int length;
  private final boolean mixesTypes;

  /** Whether the list has repeated, missing and stale rows, and values of mixed types. */
  private final boolean awkward;

  RandomRows(int seed, Setup setup) {
    // A statement that MySQL has cached converts values by the types of its earlier calls.
    this.mixesTypes = !setup.option().contains("cachePrepStmts");
    // Three seeds share a statement and a length, so that prepared statements are used again.
    this.random = new Random(seed / 3 * 0x9E3779B97F4A7C15L);
    this.vendor = setup.vendor();
    this.length = 1 + random.nextInt(10);
    Map<String, String> values = new LinkedHashMap<>();
    for (int count = 1 + random.nextInt(4); count > 0; count--) {
      String[] assignment = pick(ASSIGNMENTS).split(" = ", 2);
      values.put(assignment[0], assignment[1]);
    }
    String where = " WHERE " + pick(KEYS) + pick(CONDITIONS);
    sql =
        switch (random.nextInt(7)) {
          case 0 -> "DELETE FROM sample" + where;
          case 1, 2 -> {
            values.values().removeIf(value -> !value.startsWith("#"));
            values.put("id", "#{newId}");
            yield "INSERT INTO sample (%s) VALUES (%s)"
                .formatted(String.join(", ", values.keySet()), String.join(", ", values.values()));
          }
          default ->
              values.entrySet().stream()
                  .map(entry -> entry.getKey() + " = " + entry.getValue())
                  .collect(Collectors.joining(", ", "UPDATE sample SET ", where));
        };
    random.setSeed(~seed * 0x9E3779B97F4A7C15L);
    this.awkward = random.nextInt(3) == 0;
  }

  static String table(Vendor vendor) {
    return "CREATE TABLE sample (id BIGINT PRIMARY KEY, code VARCHAR(8) UNIQUE, shelf INT, slot INT,"
        + " ticket INT UNIQUE, state VARCHAR(8) DEFAULT 'open', n INT DEFAULT 100, big BIGINT DEFAULT 9007199254740993,"
        + " price DECIMAL(14, 3) DEFAULT 1, note VARCHAR(30), padded CHAR(12), flag BOOLEAN,"
        + " ratio DOUBLE PRECISION, born DATE, version BIGINT DEFAULT 7, UNIQUE (shelf, slot),"
        + (vendor.isMySqlFamily() ? " seen DATETIME(3)," : " seen TIMESTAMP(3),")
        + (vendor == Vendor.POSTGRESQL ? " raw BYTEA)" : " raw VARBINARY(8))");
  }

  static String firstRows() {
    return IntStream.rangeClosed(1, STORED)
        .mapToObj(id -> "(%d, 'c%d', 1, %d, %d)".formatted(id, id, id, id))
        .collect(
            Collectors.joining(
                ", ", "INSERT INTO sample (id, code, shelf, slot, ticket) VALUES ", ""));
  }

  List<Map<String, Object>> rows() {
    List<Integer> ids = new ArrayList<>(IntStream.rangeClosed(1, STORED).boxed().toList());
    Collections.shuffle(ids, random);
    List<Map<String, Object>> rows = new ArrayList<>();
    for (int id : ids.subList(0, length)) {
      boolean again = !rows.isEmpty() && odd();
      rows.add(again ? pick(rows) : row(odd() ? 1 + random.nextInt(STORED + 4) : id));
    }
    return rows;
  }

  private Map<String, Object> row(int id) {
    LocalDateTime time =
        LocalDateTime.of(2020, 2, 29, 23, 59, 59).plusNanos(random.nextInt(4) * 333_333_000L);
    Map<String, Object> row = new HashMap<>();
    row.put("id", (long) id);
    row.put("newId", odd() ? id : 100L + id);
    row.put("request", "r" + (odd() ? 1 : id));
    row.put("code", odd() ? "C" + (1 + random.nextInt(3)) : "c" + id);
    row.put("shelf", odd() ? 2 : 1);
    row.put("slot", id);
    row.put("ticket", odd() ? id + 1 : id + 100);
    row.put("version", odd() ? 8L : 7L);
    row.put("floor", odd() ? 101 : random.nextInt(100));
    row.put("state", odd() || (vendor.isMySqlFamily() && id % 3 == 0) ? "OPEN" : "open");
    row.put("n", value(odd() ? Integer.MAX_VALUE : random.nextInt(2001) - 1000));
    row.put("big", value(pick(List.of(Long.MIN_VALUE, Long.MAX_VALUE, 0L, 9007199254740993L))));
    row.put("price", value(BigDecimal.valueOf(random.nextInt(1001) - 500, random.nextInt(7))));
    row.put("note", value(odd() ? "x".repeat(31) : pick(TEXTS)));
    row.put("flag", value(random.nextBoolean()));
    row.put("ratio", value(pick(List.of(0.1, 1e300, -1.5e-7, 3.0, random.nextDouble()))));
    row.put("seen", value(time));
    row.put("stamp", value(Timestamp.valueOf(time)));
    row.put("born", value(LocalDate.of(1950 + random.nextInt(90), 1, 31)));
    row.put("raw", value(new byte[] {0, (byte) random.nextInt(), (byte) 0xff}));
    return row;
  }

  private Object value(Object usual) {
    if (random.nextInt(12) == 0) {
      return null;
    }
    return odd() && mixesTypes ? pick(List.<Object>of(3, 2.5, new BigDecimal("1.50"), "4")) : usual;
  }

  private boolean odd() {
    return awkward && random.nextInt(10) == 0;
  }

  private <T> T pick(List<T> among) {
    return among.get(random.nextInt(among.size()));
  }
}
