package io.github.mybatisidempotent;

import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.math.BigDecimal;
import java.sql.Timestamp;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;

/** Every column type of each database, and values at and beyond the edges of all of them. */
final class ColumnTypes {
  private static final String MYSQL =
      """
      TINYINT; TINYINT(1); TINYINT UNSIGNED; SMALLINT; SMALLINT UNSIGNED; MEDIUMINT; MEDIUMINT UNSIGNED; INT; INT UNSIGNED;
      INT(6) ZEROFILL; BIGINT; BIGINT UNSIGNED; DECIMAL(5,0); DECIMAL(10,2); DECIMAL(10,2) UNSIGNED; DECIMAL(10,2) ZEROFILL;
      DECIMAL(65,30); DECIMAL(4,4); FLOAT; FLOAT(7,2); FLOAT UNSIGNED; DOUBLE; DOUBLE(10,2); DOUBLE UNSIGNED; BIT(1); BIT(12);
      CHAR(4); CHAR(4) CHARACTER SET latin1; VARCHAR(4); VARCHAR(40) CHARACTER SET ascii; VARCHAR(40) CHARACTER SET utf8mb3;
      VARCHAR(40) CHARACTER SET gbk; VARCHAR(40) CHARACTER SET utf16; VARCHAR(40) COLLATE utf8mb4_bin; TINYTEXT; TEXT;
      TEXT CHARACTER SET latin1; MEDIUMTEXT; LONGTEXT; BINARY(4); VARBINARY(4); TINYBLOB; BLOB; MEDIUMBLOB; LONGBLOB;
      ENUM('a','5','1'); SET('a','5'); JSON; DATE; DATETIME; DATETIME(3); DATETIME(6); TIMESTAMP NULL; TIMESTAMP(3) NULL;
      TIMESTAMP(6) NULL; TIME; TIME(3); YEAR; GEOMETRY""";

  private static final String POSTGRESQL =
      """
      SMALLINT; INTEGER; BIGINT; NUMERIC; NUMERIC(5); NUMERIC(10,2); NUMERIC(4,4); REAL; DOUBLE PRECISION; MONEY; BOOLEAN;
      "char"; NAME; CHAR(4); BPCHAR; VARCHAR; VARCHAR(4); TEXT; TEXT COLLATE "C"; BYTEA; BIT(1); VARBIT(4); UUID; JSON; JSONB; XML;
      DATE; TIMESTAMP; TIMESTAMP(0); TIMESTAMP(3); TIMESTAMPTZ; TIMESTAMPTZ(0); TIME; TIME(0); TIMETZ; INTERVAL; INET; CIDR;
      MACADDR; OID; POINT; TSVECTOR; INT4RANGE; INTEGER[]; mood; positive; short_text""";

  private static final String H2 =
      """
      TINYINT; SMALLINT; INTEGER; BIGINT; NUMERIC(10,2); DECFLOAT(5); REAL; DOUBLE PRECISION; BOOLEAN; CHAR(4); VARCHAR(4);
      VARCHAR_IGNORECASE(4); CLOB; BINARY(4); VARBINARY(4); BLOB; UUID; JSON; ENUM('a','5'); DATE; TIME; TIME WITH TIME ZONE;
      TIMESTAMP(0); TIMESTAMP(9); TIMESTAMP WITH TIME ZONE; INTERVAL DAY; INTEGER ARRAY; GEOMETRY""";

  private static final List<LocalDateTime> TIMES =
      Stream.of(
              "2020-02-28T12:00:00",
              "2020-02-29T23:59:59.9996",
              "2021-03-28T02:30:00.4999996",
              "2001-01-01T00:00",
              "1969-12-31T23:59:59.5",
              "9999-12-31T23:59:59.9")
          .map(LocalDateTime::parse)
          .toList();

  /** One list for each Java type. */
  static final List<List<?>> VALUES =
      List.of(
          List.of(0, 1, 5, -1, 127, 255, 2020, 65_536, Integer.MIN_VALUE),
          List.of(
              0L,
              1L,
              -1L,
              99_999L,
              4_294_967_295L,
              9_007_199_254_740_993L,
              Long.MAX_VALUE,
              Long.MIN_VALUE),
          Stream.of(
                  "0",
                  "0.5",
                  "1.005",
                  "-0.004",
                  "0.99995",
                  "1E+3",
                  "99999999.995",
                  "0.12345678901234567891",
                  "18446744073709551615")
              .map(BigDecimal::new)
              .toList(),
          List.of(0.0, 1.004, -0.0, 0.1, -2.5, 1e-7, 16_777_217.0, 1e300, Double.MIN_VALUE),
          List.of(0f, 0.1f, -2.5f, 3e38f),
          List.of(true, false),
          List.of(
              "",
              "a",
              "5",
              "a    ",
              " 1",
              "é",
              "中",
              "😀",
              "abcde",
              "{}",
              "2020-01-01",
              "x".repeat(256)),
          List.of(new byte[0], new byte[] {0}, new byte[] {'a', (byte) 0xff}, new byte[5]),
          List.of(new UUID(0, 0), new UUID(-1, 5)),
          TIMES,
          TIMES.stream().map(Timestamp::valueOf).toList(),
          TIMES.stream().map(time -> time.atOffset(ZoneOffset.ofHours(5))).toList(),
          TIMES.stream().map(LocalDateTime::toLocalDate).toList(),
          TIMES.stream().map(time -> java.sql.Date.valueOf(time.toLocalDate())).toList(),
          TIMES.stream().map(LocalDateTime::toLocalTime).toList());

  private ColumnTypes() {}

  /** Creates any types that the list names. */
  static List<String> of(TestDatabase db) {
    if (db.vendor() == Vendor.POSTGRESQL) {
      db.execute(
          "CREATE TYPE mood AS ENUM ('a', '5')",
          "CREATE DOMAIN positive AS INTEGER CHECK (VALUE > 0)",
          "CREATE DOMAIN short_text AS VARCHAR(4)");
    }
    String types =
        switch (db.vendor()) {
          case MYSQL -> MYSQL;
          case MARIADB -> MYSQL + "; UUID; INET6";
          case POSTGRESQL -> POSTGRESQL;
          case H2 -> H2;
        };
    return Stream.of(types.split(";")).map(String::strip).toList();
  }
}
