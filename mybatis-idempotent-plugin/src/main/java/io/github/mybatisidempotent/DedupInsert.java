package io.github.mybatisidempotent;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.concurrent.TimeUnit;

/**
 * Runs a mapper's INSERT, UPDATE or DELETE at most once for each key. The key is claimed in the
 * dedup table in the same transaction as the write, so the two commit or vanish together.
 *
 * <p>Paths are parameter names, properties of one argument, or dotted paths.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface DedupInsert {
  /** Names the operation, in at most 255 bytes. It is stored: a new scope forgets every key. */
  String scope();

  /** The paths of the values that identify a request. None may be null or empty. */
  String[] key();

  /** What a duplicate call does: {@code THROW}, {@code SKIP} or {@code REPLAY}. */
  OnDuplicate onDuplicate() default OnDuplicate.THROW;

  /** How long after its first use a key is free again. 0 means never. */
  long ttl() default 0;

  /** The unit of {@link #ttl}. */
  TimeUnit ttlUnit() default TimeUnit.SECONDS;

  /**
   * The paths of the payload. A known key that comes with other values here is a {@link
   * KeyReusedException}. Only a digest is stored.
   */
  String[] fingerprint() default {};

  /** The path of the value that shards the written row, so that its key goes to the same shard. */
  String shardBy() default "";
}
