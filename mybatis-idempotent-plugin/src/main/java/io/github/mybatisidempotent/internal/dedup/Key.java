package io.github.mybatisidempotent.internal.dedup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.KeyReusedException;
import java.time.Duration;
import java.time.temporal.Temporal;
import java.util.Arrays;
import java.util.Date;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * An encoded key and what to store with it. Identity and order are those of the primary key.
 *
 * @param firstFingerprints what the fingerprint may have been, if an earlier call has changed these
 *     very objects
 * @param shard the caller's own object, since a sharding algorithm may go by its type
 */
@SuppressWarnings("ArrayRecordComponent") // Equality is defined below, and no array is changed.
public record Key(
    String scope,
    List<Object> parts,
    byte[] scopeBytes,
    byte[] bytes,
    long ttlMicros,
    byte @Nullable [] fingerprint,
    @Nullable Object shard,
    List<byte[]> firstFingerprints)
    implements Comparable<Key> {
  private static final int MAX_SCOPE_BYTES = 255;
  private static final int MAX_SHARD_CHARS = 255;

  /** Longer than anyone needs, and far from overflowing. */
  private static final Duration MAX_TTL = Duration.ofDays(200 * 365);

  public static Key of(String scope, List<?> parts) {
    byte[] bytes = KeyEncoding.key(parts);
    return new Key(scope, List.copyOf(parts), encodeScope(scope), bytes, 0, null, null, List.of());
  }

  /** A key read back from the table, whose parts are not known. */
  static Key stored(byte[] scope, byte[] bytes) {
    return new Key(new String(scope, UTF_8), List.of(), scope, bytes, 0, null, null, List.of());
  }

  public static byte[] encodeScope(String scope) {
    byte[] bytes = scope.getBytes(UTF_8);
    if (scope.isBlank() || bytes.length > MAX_SCOPE_BYTES) {
      throw new InvalidGuardException(
          "The scope is blank or longer than "
              + MAX_SCOPE_BYTES
              + " bytes. Name the operation, as in \"create-order\".");
    }
    return bytes;
  }

  /** Rounds up, because 0 means never. */
  public static long ttlMicros(Duration ttl) {
    if (ttl.isNegative()) {
      throw new InvalidGuardException("The ttl is negative. Use 0 for a key that never expires.");
    }
    Duration bounded = ttl.compareTo(MAX_TTL) < 0 ? ttl : MAX_TTL;
    return ttl.isZero() ? 0 : Math.max(1, bounded.toNanos() / 1000);
  }

  public Key withTtl(long micros) {
    return new Key(scope, parts, scopeBytes, bytes, micros, fingerprint, shard, firstFingerprints);
  }

  public Key withFingerprint(List<?> payload) {
    byte[] digest = payload.isEmpty() ? null : KeyEncoding.fingerprint(payload);
    return new Key(scope, parts, scopeBytes, bytes, ttlMicros, digest, shard, firstFingerprints);
  }

  Key withFirstFingerprints(List<byte[]> digests) {
    return new Key(scope, parts, scopeBytes, bytes, ttlMicros, fingerprint, shard, digests);
  }

  /** This key, for a payload that goes on with another key's. Both must have a fingerprint. */
  public Key withPayloadOf(Key next) {
    return withFingerprint(List.of(requireNonNull(fingerprint), requireNonNull(next.fingerprint)))
        .withFirstFingerprints(
            IntStream.range(0, Math.max(firstFingerprints.size(), next.firstFingerprints.size()))
                .mapToObj(
                    i -> KeyEncoding.fingerprint(List.of(asFirstSent(i), next.asFirstSent(i))))
                .toList());
  }

  private byte[] asFirstSent(int guess) {
    return guess < firstFingerprints.size()
        ? firstFingerprints.get(guess)
        : requireNonNull(fingerprint);
  }

  public Key withShard(@Nullable Object value) {
    boolean usable =
        value instanceof Number
            || value instanceof UUID
            || value instanceof String
            || value instanceof Temporal
            || value instanceof Date;
    if (value == null || !usable || value.toString().length() > MAX_SHARD_CHARS) {
      throw new InvalidGuardException(
          "The shardBy value must be a number, a UUID, a date or time, or text of at most "
              + MAX_SHARD_CHARS
              + " characters, and not null.");
    }
    return new Key(
        scope, parts, scopeBytes, bytes, ttlMicros, fingerprint, value, firstFingerprints);
  }

  /**
   * Throws if the same key came before with another payload. Without two digests there is no check.
   */
  void checkPayload(byte @Nullable [] earlier, String caller) {
    if (fingerprint != null
        && earlier != null
        && !Arrays.equals(fingerprint, earlier)
        && firstFingerprints.stream().noneMatch(first -> Arrays.equals(first, earlier))) {
      throw new KeyReusedException(
          caller
              + ": this key of scope '"
              + scope
              + "' was first used with a different payload, and nothing was written."
              + " Use a new key for a new request.",
          scope,
          parts);
    }
  }

  @Override
  public int compareTo(Key other) {
    int byScope = Arrays.compareUnsigned(scopeBytes, other.scopeBytes);
    return byScope != 0 ? byScope : Arrays.compareUnsigned(bytes, other.bytes);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Key that && compareTo(that) == 0;
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(bytes);
  }
}
