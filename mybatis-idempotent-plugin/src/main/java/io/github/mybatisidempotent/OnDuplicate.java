package io.github.mybatisidempotent;

/** What a method does when its request was already applied. */
public enum OnDuplicate {
  /** Throws {@link DuplicateRequestException}. */
  THROW,
  /** Writes nothing and returns 0. */
  SKIP,
  /** As {@link #SKIP}, and fills {@code keyProperty} with the first call's generated key. */
  REPLAY,
  /** Overwrites the existing row. Only for {@code @UniqueInsert}. */
  UPDATE
}
