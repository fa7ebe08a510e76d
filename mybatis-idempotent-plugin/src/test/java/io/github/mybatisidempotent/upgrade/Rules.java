package io.github.mybatisidempotent.upgrade;

import static io.github.mybatisidempotent.OnDuplicate.SKIP;

import io.github.mybatisidempotent.InsertIfAbsent;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;
import java.util.function.ToIntFunction;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Param;

/** The inserts whose lock rows are in the fixture. Commit 8d2927a must be able to compile this. */
final class Rules {
  private static final String AS_IT_IS =
      "#{value, typeHandler=org.apache.ibatis.type.ObjectTypeHandler}";

  interface Mapper {
    @InsertIfAbsent(where = "label = #{value}", onDuplicate = SKIP)
    @Insert("INSERT INTO booking (label) VALUES (#{value})")
    int numberAsLabel(@Param("value") BigDecimal value);

    @InsertIfAbsent(where = "whole = #{value}", onDuplicate = SKIP)
    @Insert("INSERT INTO booking (whole) VALUES (#{value})")
    int whole(@Param("value") long value);

    @InsertIfAbsent(where = "price = #{value}", onDuplicate = SKIP)
    @Insert("INSERT INTO booking (price) VALUES (#{value})")
    int price(@Param("value") BigDecimal value);

    @InsertIfAbsent(where = "label = #{value}", onDuplicate = SKIP)
    @Insert("INSERT INTO booking (label) VALUES (#{value})")
    int label(@Param("value") String value);

    @InsertIfAbsent(where = "code = #{value}", onDuplicate = SKIP)
    @Insert("INSERT INTO booking (code) VALUES (#{value})")
    int code(@Param("value") byte[] value);

    @InsertIfAbsent(where = "due = #{value}", onDuplicate = SKIP)
    @Insert("INSERT INTO booking (due) VALUES (#{value})")
    int due(@Param("value") LocalDate value);

    @InsertIfAbsent(where = "opens = #{value}", onDuplicate = SKIP)
    @Insert("INSERT INTO booking (opens) VALUES (#{value})")
    int opens(@Param("value") LocalTime value);

    @InsertIfAbsent(where = "issued = #{value}", onDuplicate = SKIP)
    @Insert("INSERT INTO booking (issued) VALUES (#{value})")
    int issued(@Param("value") LocalDateTime value);

    @InsertIfAbsent(where = "token = " + AS_IT_IS, onDuplicate = SKIP)
    @Insert("INSERT INTO booking (token) VALUES (" + AS_IT_IS + ")")
    int token(@Param("value") Object value);

    @InsertIfAbsent(where = "student = #{s} AND teacher = #{t} AND state = 0", onDuplicate = SKIP)
    @Insert("INSERT INTO booking (student, teacher, state) VALUES (#{s}, #{t}, 0)")
    int composite(@Param("s") int student, @Param("t") String teacher);

    @InsertIfAbsent(where = "LOWER(email) = LOWER(#{email})", onDuplicate = SKIP)
    @Insert("INSERT INTO newsletter (email) VALUES (#{email})")
    int wholeTable(@Param("email") String email);
  }

  private Rules() {}

  static void createTables(TestDatabase db) {
    String id = "id " + db.vendor().identity();
    // The lock of a text depends on its collation, and a server's default on its version.
    String collation =
        switch (db.vendor()) {
          case MYSQL -> " COLLATE utf8mb4_0900_ai_ci";
          case MARIADB -> " COLLATE utf8mb4_general_ci";
          case POSTGRESQL, H2 -> "";
        };
    db.execute(
        "CREATE TABLE booking ("
            + id
            + ", whole BIGINT, price DECIMAL(10, 2), label VARCHAR(40), due DATE, opens TIME(0),"
            + " student INT, teacher CHAR(10), state INT, code "
            + binary(db)
            + ", issued "
            + dateTime(db)
            + ", token "
            + (db.vendor().isMySqlFamily() ? "CHAR(36)" : "UUID")
            + ")"
            + collation,
        "CREATE TABLE newsletter (" + id + ", email VARCHAR(40))");
  }

  /** Each makes one row, under a key that no other has. */
  static Map<String, ToIntFunction<Mapper>> inserts(Vendor vendor) {
    UUID uuid = new UUID(1, 2);
    Map<String, ToIntFunction<Mapper>> inserts = new LinkedHashMap<>();
    inserts.put("integer", mapper -> mapper.whole(42));
    inserts.put("negative integer", mapper -> mapper.whole(Long.MIN_VALUE));
    inserts.put("decimal", mapper -> mapper.price(new BigDecimal("1.5")));
    inserts.put("whole decimal", mapper -> mapper.price(new BigDecimal("100")));
    inserts.put("text", mapper -> mapper.label("Zoë 张三 "));
    inserts.put("empty text", mapper -> mapper.label(""));
    inserts.put("binary", mapper -> mapper.code(new byte[] {0, -1}));
    inserts.put("date", mapper -> mapper.due(LocalDate.of(2026, 1, 2)));
    inserts.put("time", mapper -> mapper.opens(LocalTime.of(3, 4, 5)));
    inserts.put("date and time", mapper -> mapper.issued(LocalDateTime.of(2026, 1, 2, 3, 4, 5)));
    inserts.put("UUID", mapper -> mapper.token(vendor.isMySqlFamily() ? uuid.toString() : uuid));
    inserts.put("several columns", mapper -> mapper.composite(1, "Ann"));
    inserts.put("no column", mapper -> mapper.wholeTable("Ann@example.com"));
    if (vendor.isMySqlFamily()) {
      inserts.put("number for text", mapper -> mapper.numberAsLabel(new BigDecimal("12.50")));
    }
    return inserts;
  }

  static String binary(TestDatabase db) {
    return db.vendor() == Vendor.POSTGRESQL ? "BYTEA" : "VARBINARY(16)";
  }

  static String dateTime(TestDatabase db) {
    return db.vendor().isMySqlFamily() ? "DATETIME(0)" : "TIMESTAMP(0)";
  }
}
