package io.github.mybatisidempotent.internal.sql;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** SQL made from the user's, with the origin of each of its placeholders. Immutable. */
public final class Splice {
  /** The source of a placeholder that takes the expected version. */
  public static final int VERSION = -1;

  private final String sql;
  private final int[] sources;

  Splice(String sql, int[] sources) {
    this.sql = sql;
    this.sources = sources;
  }

  public String sql() {
    return sql;
  }

  /** For each {@code ?}, the index from 0 of the user's placeholder, or {@link #VERSION}. */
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
