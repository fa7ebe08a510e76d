package io.github.mybatisidempotent.internal.dedup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.Date;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** Each limit, from both sides. */
class KeyLimitsTest {
  private static final Key KEY = Key.of("s", List.of(1));

  private static List<Object> nested(int levels, UnaryOperator<Object> wrap) {
    Object value = 1;
    for (int i = 1; i < levels; i++) {
      value = wrap.apply(value);
    }
    return List.of(value);
  }

  @Test
  void payloadNestsThirtyTwoLevels() {
    for (UnaryOperator<Object> wrap : List.<UnaryOperator<Object>>of(List::of, Set::of)) {
      assertThat(KeyEncoding.fingerprint(nested(32, wrap))).hasSize(32);
      assertThatThrownBy(() -> KeyEncoding.fingerprint(nested(33, wrap)))
          .hasMessageContaining("deeper than 32");
    }
  }

  @Test
  void numberHasUpTo4096Bits() {
    BigInteger tooLarge = BigInteger.ONE.shiftLeft(4096);

    assertThat(KeyEncoding.key(List.of(tooLarge.subtract(BigInteger.ONE)))).hasSize(255);
    assertThatThrownBy(() -> KeyEncoding.key(List.of(tooLarge))).hasMessageContaining("4096 bits");
  }

  @Test
  void oversizedPartIsRefusedBeforeTheNextIsRead() {
    int limit = KeyEncoding.MAX_KEY_CHARS;
    for (Object part : List.of("x".repeat(limit), new byte[limit / 2])) {
      assertThatThrownBy(() -> KeyEncoding.key(List.of("a", part, new Object())))
          .hasMessageContaining("longer than the limit");
    }
  }

  @Test
  void loneSurrogatesAtBothEndsOfTheRangeAreEscaped() {
    assertThat(new String(KeyEncoding.key(List.of("\udfff\ud800")), UTF_8))
        .isEqualTo("s:\\udfff\\ud800");
  }

  @Test
  void scopeHasUpTo255Bytes() {
    assertThat(Key.encodeScope("x".repeat(255))).hasSize(255);
    for (String scope : List.of(" ", "x".repeat(256))) {
      assertThatThrownBy(() -> Key.encodeScope(scope)).hasMessageContaining("255 bytes");
    }
  }

  @Test
  void shardIsAPlainValueOfUpTo255Characters() {
    for (Object value :
        List.of(
            1,
            new UUID(1, 2),
            "x".repeat(255),
            LocalDate.ofEpochDay(0),
            Date.from(Instant.EPOCH))) {
      assertThat(KEY.withShard(value).shard()).isEqualTo(value);
    }
    for (Object value : List.of("x".repeat(256), List.of(1))) {
      assertThatThrownBy(() -> KEY.withShard(value)).hasMessageContaining("shardBy");
    }
  }

  @Test
  void hugeTtlWithAFractionOfASecondIsTheLongestTtl() {
    long longest = Key.ttlMicros(Duration.ofDays(200 * 365));

    assertThat(Key.ttlMicros(ChronoUnit.FOREVER.getDuration())).isEqualTo(longest);
    assertThat(Key.ttlMicros(Duration.ofMillis(Long.MAX_VALUE))).isEqualTo(longest);
  }

  @Test
  void ttlIsNeverRoundedToForeverAndCannotOverflow() {
    assertThat(Key.ttlMicros(Duration.ofNanos(1))).isEqualTo(1);
    assertThat(Key.ttlMicros(Duration.ofSeconds(Long.MAX_VALUE)))
        .isEqualTo(Key.ttlMicros(Duration.ofDays(200 * 365)));
  }

  @Test
  void keysAreEqualByScopeAndPartsAlone() {
    Key same = Key.of("s", List.of(1L)).withTtl(5).withFingerprint(List.of("a"));

    assertThat(new HashSet<>(List.of(KEY, same))).hasSize(1);
    assertThat(KEY).isNotEqualTo(Key.of("t", List.of(1))).isNotEqualTo(Key.of("s", List.of(2)));
  }

  @Test
  void generatedValueOfAnotherTypeIsNeitherStoredNorReplayed() {
    assertThatThrownBy(() -> GeneratedValues.encode(List.of(1.5))).hasMessageContaining("Double");
    assertThatThrownBy(() -> GeneratedValues.convert(1L, Double.class))
        .hasMessageContaining("cannot store");
  }
}
