package io.github.mybatisidempotent.spring.internal.expression;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Pins the stored format: a change here parts the locks of old and new processes. */
class KeyTextTest {
  @Test
  void eachTypeHasItsDocumentedText() {
    Stream<Object> values =
        Stream.of(
            "é 😀",
            "a:b%{c}",
            "x" + (char) 0xd800,
            'c',
            true,
            (byte) 1,
            -42L,
            BigInteger.TEN,
            new BigDecimal("1.50"),
            new BigDecimal("1E+2"),
            new UUID(1, 2),
            TimeUnit.DAYS,
            new byte[] {10, -1},
            LocalDate.of(2027, 1, 2),
            Instant.EPOCH);

    assertThat(values.map(value -> KeyText.part("the key", value)))
        .containsExactly(
            "é 😀",
            "a%3ab%25%7bc%7d",
            "x%ud800",
            "c",
            "true",
            "1",
            "-42",
            "10",
            "1.5",
            "100",
            "00000000-0000-0001-0000-000000000002",
            "DAYS",
            "0aff",
            "2027-01-02",
            "1970-01-01T00%3a00%3a00Z");
  }

  @Test
  void textAtTheLimitIsKept() {
    assertThat(KeyText.part("the key", "x".repeat(KeyText.MAX_CHARS))).hasSize(4096);
  }
}
