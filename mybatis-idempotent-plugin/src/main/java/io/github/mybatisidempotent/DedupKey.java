package io.github.mybatisidempotent;

import io.github.mybatisidempotent.internal.dedup.Key;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A key for {@link DedupKeys}, with the options that {@link DedupInsert} has. The same scope and
 * parts are the same key in both. Immutable.
 */
public final class DedupKey {
  private final Key key;

  private DedupKey(Key key) {
    this.key = key;
  }

  /**
   * Returns a key that never expires.
   *
   * @throws InvalidGuardException if the scope is blank, or a part is null, empty, too long or of a
   *     type with no stable form
   */
  public static DedupKey of(String scope, Object... parts) {
    return new DedupKey(Key.of(scope, Arrays.asList(parts)));
  }

  /** Returns this key, free again that long after its first use. Zero means never. */
  public DedupKey ttl(Duration ttl) {
    return new DedupKey(key.withTtl(Key.ttlMicros(ttl)));
  }

  /** Returns this key with a payload check: see {@link DedupInsert#fingerprint}. */
  public DedupKey fingerprint(@Nullable Object... payload) {
    return new DedupKey(key.withFingerprint(Arrays.asList(payload)));
  }

  /** Returns this key, kept on the shard of the rows that have this value. */
  public DedupKey shardBy(Object value) {
    return new DedupKey(key.withShard(value));
  }

  /** Returns the scope. */
  public String scope() {
    return key.scope();
  }

  /** Returns the parts. */
  public List<Object> parts() {
    return key.parts();
  }

  Key encoded() {
    return key;
  }

  /** Two keys are equal if their scopes and parts are; options take no part. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof DedupKey that && key.equals(that.key);
  }

  @Override
  public int hashCode() {
    return key.hashCode();
  }

  @Override
  public String toString() {
    return scope() + parts();
  }
}
