package io.github.mybatisidempotent.internal.dedup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.InvalidGuardException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class KeyEncodingTest {
  /** Pieces that look like the encoding's own syntax. */
  private static final String[] PIECES = {
    "|",
    "\\",
    "s:",
    "n01:",
    "1",
    "#",
    "\\ud800",
    "\ud800",
    "\udc00",
    "a",
    "A",
    " ",
    "\0",
    "?",
    "x".repeat(125),
    "null",
    "list1"
  };

  private static Object part(Random random) {
    return switch (random.nextInt(8)) {
      case 0 -> (long) random.nextInt(-120, 120);
      case 1 -> new UUID(0, random.nextInt(3));
      case 2 -> BigDecimal.valueOf(2L * random.nextInt(-60, 60) + 1, 1);
      default ->
          random
              .ints(random.nextInt(1, 5), 0, PIECES.length)
              .mapToObj(i -> PIECES[i])
              .collect(Collectors.joining());
    };
  }

  private static Object payload(Random random, int depth) {
    if (depth == 0 || random.nextBoolean()) {
      return random.nextInt(4) == 0 ? null : PIECES[random.nextInt(PIECES.length)];
    }
    List<Object> elements =
        Stream.generate(() -> payload(random, depth - 1)).limit(random.nextInt(3)).toList();
    return random.nextBoolean() ? elements : new HashSet<>(elements);
  }

  private static void assertNoneShareAnEncoding(
      Supplier<List<Object>> values, Function<List<Object>, byte[]> encoding) {
    Map<String, List<Object>> seen = new HashMap<>();
    for (int i = 0; i < 100_000; i++) {
      List<Object> value = values.get();
      byte[] bytes = encoding.apply(value);
      assertThat(bytes).hasSizeLessThanOrEqualTo(255);
      assertThat(seen.computeIfAbsent(HexFormat.of().formatHex(bytes), unused -> value))
          .isEqualTo(value);
    }
    assertThat(seen).hasSizeGreaterThan(10_000);
  }

  @Test
  void differentKeysNeverShareAnEncoding() {
    Random random = new Random(1);
    assertNoneShareAnEncoding(
        () -> Stream.generate(() -> part(random)).limit(random.nextInt(1, 4)).toList(),
        KeyEncoding::key);
  }

  @Test
  void differentPayloadsNeverShareAFingerprint() {
    Random random = new Random(2);
    assertNoneShareAnEncoding(
        () -> Stream.generate(() -> payload(random, 3)).limit(random.nextInt(1, 4)).toList(),
        KeyEncoding::fingerprint);
  }

  @Test
  void risingIdsRiseAsKeys() {
    Random random = new Random(3);
    assertThat(
            Stream.generate(() -> random.nextLong() >>> random.nextInt(1, 64))
                .limit(2_000)
                .sorted()
                .map(id -> Key.of("s", List.of(id)))
                .toList())
        .isSorted();
  }

  @Test
  void valuesWithNoStableFormOrPastALimitAreRefused() {
    List<Object> circle = new ArrayList<>();
    circle.add(circle);
    for (Object part :
        List.of(
            new Object(),
            List.of(1),
            Double.NaN,
            new byte[0],
            BigInteger.ONE.shiftLeft(4096),
            new byte[KeyEncoding.MAX_KEY_CHARS / 2],
            "|".repeat(KeyEncoding.MAX_KEY_CHARS / 2))) {
      assertThatThrownBy(() -> KeyEncoding.key(List.of(part)))
          .isInstanceOf(InvalidGuardException.class);
    }
    assertThatThrownBy(() -> KeyEncoding.key(List.of())).hasMessageContaining("no parts");
    assertThatThrownBy(() -> KeyEncoding.fingerprint(circle)).hasMessageContaining("deeper");
    assertThatThrownBy(() -> Key.of("é".repeat(128), List.of(1))).hasMessageContaining("255 bytes");
    assertThatThrownBy(() -> Key.of("s", List.of(1)).withShard(null))
        .hasMessageContaining("shardBy");
    assertThatThrownBy(() -> Key.ttlMicros(Duration.ofNanos(-1))).hasMessageContaining("negative");
    assertThat(KeyEncoding.key(List.of("x".repeat(KeyEncoding.MAX_KEY_CHARS - 2)))).hasSize(255);
  }
}
