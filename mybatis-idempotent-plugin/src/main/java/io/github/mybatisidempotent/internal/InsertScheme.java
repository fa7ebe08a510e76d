package io.github.mybatisidempotent.internal;

import io.github.mybatisidempotent.InsertIfAbsent;
import io.github.mybatisidempotent.UniqueInsert;
import org.jspecify.annotations.Nullable;

/** What {@code @UniqueInsert} and {@code @InsertIfAbsent} share. */
final class InsertScheme {
  private InsertScheme() {}

  static @Nullable Scheme plan(Declaration method, Planner planner) {
    if (method.annotation(UniqueInsert.class) != null
        || method.annotation(InsertIfAbsent.class) != null) {
      planner.mistake("@UniqueInsert and @InsertIfAbsent are not available. Use @DedupInsert.");
    }
    return null;
  }
}
