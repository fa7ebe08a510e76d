package io.github.mybatisidempotent.internal.jdk;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BytesTest {
  @ParameterizedTest
  @CsvSource({"0, 5", "5, 0", "5, 5", "5, 2147483647", "20000, 8193", "20000, 20001"})
  void readsUpToTheLimitAndLeavesTheRest(int size, int limit) throws IOException {
    byte[] bytes = new byte[size];
    new Random(1).nextBytes(bytes);
    InputStream in = new ByteArrayInputStream(bytes);

    byte[] read = Bytes.readAtMost(in, limit);

    assertThat(read).isEqualTo(Arrays.copyOf(bytes, Math.min(size, limit)));
    assertThat(in.available()).isEqualTo(size - read.length);
  }
}
