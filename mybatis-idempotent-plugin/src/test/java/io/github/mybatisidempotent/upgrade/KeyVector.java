package io.github.mybatisidempotent.upgrade;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.MonthDay;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Date;
import java.util.List;
import java.util.UUID;

/**
 * A part of a key, and its text in storage format 1. Users' tables hold these, so none may change.
 */
public record KeyVector(Object part, String stored) {
  /** Every type of part that commit 8d2927a takes. */
  public static List<KeyVector> all() {
    return List.of(
        new KeyVector("Order-1", "s:Order-1"),
        new KeyVector('é', "s:é"),
        new KeyVector("a|b\\c😀\ud800", "s:a\\|b\\\\c😀\\ud800"),
        new KeyVector(0, "n01:0"),
        new KeyVector(new BigDecimal("0.00"), "n01:0"),
        new KeyVector(42L, "n02:42"),
        new KeyVector(42.0, "n02:42"),
        new KeyVector(new BigDecimal("4.20E+3"), "n04:4200"),
        new KeyVector(Long.MAX_VALUE, "n19:9223372036854775807"),
        new KeyVector(-42, "n:-42"),
        new KeyVector(new BigDecimal("1.50"), "n:1.5"),
        new KeyVector(0.25f, "n:0.25"),
        new KeyVector(BigInteger.TEN.pow(98), "n99:1" + "0".repeat(98)),
        new KeyVector(BigInteger.TEN.pow(99), "n:1E+99"),
        new KeyVector(new BigDecimal("1E+2000000000"), "n:1E+2000000000"),
        new KeyVector(true, "b:true"),
        new KeyVector(new UUID(1, 2), "u:00000000-0000-0001-0000-000000000002"),
        new KeyVector(java.time.DayOfWeek.MONDAY, "e:MONDAY"),
        new KeyVector(new byte[] {0, -1}, "x:00ff"),
        new KeyVector(Instant.ofEpochMilli(1), "t:1970-01-01T00:00:00.001Z"),
        new KeyVector(Date.from(Instant.EPOCH), "t:1970-01-01T00:00:00Z"),
        new KeyVector(
            Timestamp.from(Instant.ofEpochSecond(0, 1)), "t:1970-01-01T00:00:00.000000001Z"),
        new KeyVector(OffsetDateTime.parse("2026-01-02T08:00+08:00"), "t:2026-01-02T00:00:00Z"),
        new KeyVector(
            ZonedDateTime.parse("2026-01-02T01:00+01:00[Europe/Paris]"), "t:2026-01-02T00:00:00Z"),
        new KeyVector(LocalDate.of(2026, 1, 2), "date:2026-01-02"),
        new KeyVector(LocalTime.NOON, "time:12:00"),
        new KeyVector(java.sql.Date.valueOf("2026-01-02"), "date:2026-01-02"),
        new KeyVector(Time.valueOf(LocalTime.NOON), "time:12:00"),
        new KeyVector(OffsetTime.of(LocalTime.NOON, ZoneOffset.UTC), "time:12:00Z"),
        new KeyVector(LocalDateTime.of(2026, 1, 2, 3, 4, 5), "datetime:2026-01-02T03:04:05"),
        new KeyVector(Year.of(2026), "year:2026"),
        new KeyVector(YearMonth.of(2026, 1), "month:2026-01"),
        new KeyVector(MonthDay.of(1, 2), "day:--01-02"),
        new KeyVector(Duration.ofSeconds(90), "duration:PT1M30S"),
        new KeyVector(Period.ofDays(3), "period:P3D"),
        new KeyVector(ZoneId.of("Asia/Shanghai"), "zone:Asia/Shanghai"),
        new KeyVector("x".repeat(252), "s:" + "x".repeat(252)),
        new KeyVector(
            "x".repeat(253),
            "s:"
                + "x".repeat(188)
                + "#437a19728e067b092674ce9a026d829f53021e2abc0776da09f0db093e11ae8e"));
  }
}
