package io.github.mybatisidempotent;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;

/**
 * Turns the result of {@link DedupKeys#once} into bytes for the dedup table, and back. It never
 * sees null. It must be thread-safe if it is shared, and must go on reading what it once wrote.
 *
 * @param <T> the type of the result
 */
public interface ResultCodec<T> {
  /** The size of the largest result that is stored, in encoded bytes. */
  int MAX_BYTES = 2_000_000;

  /** Returns the bytes to store. */
  byte[] encode(T result) throws IOException;

  /** Returns the result that these bytes stand for. */
  T decode(byte[] stored) throws IOException;

  /**
   * Whether every result is known to come back equal. If not, which is the default, each one is
   * decoded again before the commit and compared with the original, field by field.
   */
  default boolean isExact() {
    return false;
  }

  /** Returns a codec of two functions, such as those of a JSON mapper. */
  static <T> ResultCodec<T> of(Step<T, byte[]> encode, Step<byte[], T> decode) {
    return new ResultCodec<>() {
      @Override
      public byte[] encode(T result) throws IOException {
        return encode.apply(result);
      }

      @Override
      public T decode(byte[] stored) throws IOException {
        return decode.apply(stored);
      }
    };
  }

  /** Returns a codec that stores text as UTF-8. */
  static ResultCodec<String> text() {
    return of(text -> text.getBytes(UTF_8), stored -> new String(stored, UTF_8));
  }

  /**
   * One direction of a codec.
   *
   * @param <A> what it takes
   * @param <B> what it gives
   */
  @FunctionalInterface
  interface Step<A, B> {
    /** Converts one value. */
    B apply(A value) throws IOException;
  }
}
