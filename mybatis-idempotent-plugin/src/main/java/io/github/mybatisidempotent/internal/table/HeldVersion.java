package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.version.KeyReview;
import io.github.mybatisidempotent.internal.version.ObjectKey;
import org.jspecify.annotations.Nullable;

/**
 * Where the arguments of an UPDATE or a DELETE hold the version of the row that it writes. They do
 * if the object with the version also gives the row's key, or if the SQL binds the version.
 *
 * @param column as a version annotation would name it
 * @param path null if only the rendered SQL has the value
 * @param placeholder where the SQL binds it, if the path is null
 * @param objectKey null unless the object may be another row's
 * @param review null unless that rests on what the table's keys were taken to be
 */
public record HeldVersion(
    GuardedTable table,
    String column,
    Kind kind,
    @Nullable String path,
    int placeholder,
    @Nullable ObjectKey objectKey,
    @Nullable KeyReview review) {
  /** How the version is held. */
  public enum Kind {
    ONE,
    /** Each element of a collection has its own. */
    MANY,
    /** An entity with no key has the version that its class starts with. */
    MAY_BE_FRESH,
    /** SET alone binds it, and nothing shows that the caller has not added 1. */
    MAY_BE_NEXT
  }

  HeldVersion with(@Nullable ObjectKey key, @Nullable KeyReview review) {
    return new HeldVersion(table, column, kind, path, placeholder, key, review);
  }
}
