package io.github.mybatisidempotent.internal.sql;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** SQL made from the user's, with the origin of each of its placeholders. Immutable. */
@SuppressWarnings("ArrayRecordComponent") // It is copied on the way out, and compared below.
public record Splice(String sql, int[] sources) {
  /** The source of a placeholder that takes the expected version. */
  public static final int VERSION = -1;

  /** For each {@code ?}, the index from 0 of the user's placeholder, or {@link #VERSION}. */
  @Override
  public int[] sources() {
    return sources.clone();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Splice that
        && sql.equals(that.sql)
        && Arrays.equals(sources, that.sources);
  }

  @Override
  public int hashCode() {
    return sql.hashCode();
  }

  @Override
  public String toString() {
    return sql + " " + Arrays.toString(sources);
  }
}
