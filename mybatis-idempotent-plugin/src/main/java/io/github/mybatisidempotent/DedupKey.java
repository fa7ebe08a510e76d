package io.github.mybatisidempotent;

import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.plugin.KeyRace;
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
  private final int waitSeconds;

  private DedupKey(Key key, int waitSeconds) {
    this.key = key;
    this.waitSeconds = waitSeconds;
  }

  /**
   * Returns a key that never expires.
   *
   * @throws InvalidGuardException if the scope is blank, or a part is null, empty, too long or of a
   *     type with no stable form
   */
  public static DedupKey of(String scope, Object... parts) {
    return new DedupKey(Key.of(scope, Arrays.asList(parts)), KeyRace.DEFAULT_WAIT_SECONDS);
  }

  /** Returns this key, free again that long after its first use. Zero means never. */
  public DedupKey ttl(Duration ttl) {
    return new DedupKey(key.withTtl(Key.ttlMicros(ttl)), waitSeconds);
  }

  /** Returns this key with a payload check: see {@link DedupInsert#fingerprint}. */
  public DedupKey fingerprint(@Nullable Object... payload) {
    return new DedupKey(key.withFingerprint(Arrays.asList(payload)), waitSeconds);
  }

  /** Returns this key, kept on the shard of the rows that have this value. */
  public DedupKey shardBy(Object value) {
    return new DedupKey(key.withShard(value), waitSeconds);
  }

  /**
   * Returns this key with another limit on how long {@link DedupKeys#once} waits for an earlier
   * call that is still running. The default is 10 seconds.
   *
   * @throws InvalidGuardException unless it is from 1 to 86,400
   */
  public DedupKey waitSeconds(int seconds) {
    return new DedupKey(key, KeyRace.checkWait(seconds));
  }

  /** Returns the scope. */
  public String scope() {
    return key.scope();
  }

  /** Returns the parts. */
  public List<Object> parts() {
    return key.parts();
  }

  KeyRace newRace() {
    return new KeyRace(waitSeconds);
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
