package io.github.mybatisidempotent.internal.dedup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.DuplicateRequestException.Duplicate;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.upgrade.KeyVector;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.Date;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Storage format 1. Users' tables hold these bytes, so no expected value here may ever change. */
class StorageFormatTest {
  record Line(String sku, int count) {}

  private static String stored(Object... parts) {
    return new String(KeyEncoding.key(List.of(parts)), UTF_8);
  }

  static Stream<Arguments> vectors() {
    return KeyVector.all().stream().map(each -> Arguments.of(each.part(), each.stored()));
  }

  static Stream<Arguments> differBetweenJdks() {
    return Stream.of(
        // Java 8 prints the first two in another way.
        Arguments.of(Duration.ofMillis(-59_500), "duration:PT-59.5S"),
        Arguments.of(Duration.ofMillis(-3_599_500), "duration:PT-59M-59.5S"),
        Arguments.of(Duration.ofMillis(-3_600_500), "duration:PT-1H-0.5S"),
        Arguments.of(Duration.ofSeconds(Long.MIN_VALUE), "duration:PT-2562047788015215H-30M-8S"),
        Arguments.of(
            Duration.ofSeconds(Long.MIN_VALUE, 1),
            "duration:PT-2562047788015215H-30M-7.999999999S"),
        // Java 17 has another code for this language, and Java 19 another text for this number.
        Arguments.of(Locale.forLanguageTag("iw-IL"), "locale:he-IL"),
        Arguments.of(Double.valueOf("2e23"), "n24:199999999999999983222784"),
        // A letter that Java 8 does not know, and a character that it takes for a space.
        Arguments.of("\u1c90\u180e", "s:\u1c90\u180e"));
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource({"vectors", "differBetweenJdks"})
  void partHasItsFixedEncoding(Object part, String expected) {
    assertThat(stored(part)).isEqualTo(expected);
  }

  @Test
  void partsAreJoinedByABar() {
    assertThat(stored("a", 7)).isEqualTo("s:a|n01:7");
  }

  @Test
  void fingerprintHasItsFixedDigest() {
    for (Object line : List.of(new Line("a", 1), List.of("a", 1), new Object[] {"a", 1L})) {
      List<Object> payload =
          Arrays.asList(
              new BigDecimal("250.00"),
              null,
              "",
              line,
              new LinkedHashSet<>(List.of("b", "a")),
              Map.of("k", true));
      assertThat(HexFormat.of().formatHex(KeyEncoding.fingerprint(payload)))
          .isEqualTo("75711f2ccead0af1fc95a3b4db109bfae22604b675ed3d7821b3da6805548b76");
    }
  }

  @Test
  void generatedValuesHaveTheirFixedText() {
    List<Object> values =
        Arrays.asList(
            1L,
            2,
            (short) 3,
            (byte) 4,
            BigInteger.TEN,
            new BigDecimal("1.50"),
            true,
            "a&b: é",
            null,
            new UUID(1, 2),
            new byte[] {1},
            Instant.EPOCH,
            LocalDate.ofEpochDay(0),
            LocalDate.ofEpochDay(0).atStartOfDay(),
            Instant.EPOCH.atOffset(ZoneOffset.UTC),
            Timestamp.from(Instant.EPOCH),
            Date.from(Instant.EPOCH));
    String text =
        "Long:1&Integer:2&Short:3&Byte:4&BigInteger:10&BigDecimal:1.50&Boolean:true&String:a%26b%3A+%C3%A9&null"
            + "&UUID:00000000-0000-0001-0000-000000000002&byte[]:01&Instant:1970-01-01T00%3A00%3A00Z&LocalDate:1970-01-01"
            + "&LocalDateTime:1970-01-01T00%3A00&OffsetDateTime:1970-01-01T00%3A00Z&Timestamp:1970-01-01T00%3A00%3A00Z&Date:1970-01-01T00%3A00%3A00Z";
    assertThat(GeneratedValues.encode(values)).isEqualTo(text);
    assertThat(GeneratedValues.decode(text)).containsExactlyElementsOf(values);
  }

  @Test
  void recordOfThePluginHasTheDigestOfItsComponents() {
    assertThat(KeyEncoding.fingerprint(List.of(new Duplicate(3, "s", List.of("k"), null))))
        .isEqualTo(KeyEncoding.fingerprint(List.of(Arrays.asList(3, "s", List.of("k"), null))));
  }

  /** Java 8 would let them be read, and they differ between releases. */
  @Test
  void fieldsOfTheJdkAreNeverInADigest() {
    class Holder extends AtomicReference<String> {
      private static final long serialVersionUID = 1L;
    }

    assertThatThrownBy(() -> KeyEncoding.fingerprint(List.of(new Holder())))
        .isInstanceOf(InvalidGuardException.class)
        .hasMessageContaining("cannot read");
  }

  static class Item {
    static final int CONSTANT = 1;
    String sku = "a";
    transient String label = "ignored";
  }

  static class Gift extends Item {
    int count = 2;
    String note;
  }

  @Test
  void beanHasTheFixedDigestOfItsFieldsThatAreSet() {
    assertThat(HexFormat.of().formatHex(KeyEncoding.fingerprint(List.of(new Gift()))))
        .isEqualTo("7bc99ed9bd368846cae3a9a25eb8db9e17d38f13b854fe041c49fb2614b0eec1");
  }
}
