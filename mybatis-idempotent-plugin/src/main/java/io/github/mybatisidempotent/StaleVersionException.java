package io.github.mybatisidempotent;

import java.io.Serializable;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** No row had the version that a {@link VersionGuarded} call expected. */
public final class StaleVersionException extends IdempotencyException {
  private static final long serialVersionUID = 1L;

  private final Conflict[] conflicts;

  /** Creates an exception for at least one conflict. */
  public StaleVersionException(
      String message, List<Conflict> conflicts, @Nullable Throwable cause) {
    super(message, cause);
    if (conflicts.isEmpty()) {
      throw new IllegalArgumentException("conflicts is empty");
    }
    this.conflicts = conflicts.toArray(Conflict[]::new);
  }

  /** Returns the version that the first stale call expected. */
  public long expectedVersion() {
    return conflicts[0].expectedVersion();
  }

  /**
   * Returns the version that the first stale call's row has now. It is empty if the method's own
   * WHERE matches no row: the row is gone, or fails a condition such as {@code stock >= ?}.
   */
  public OptionalLong actualVersion() {
    return conflicts[0].actualVersion();
  }

  /** Returns every stale call of a batch or element of a collection, in order. Never empty. */
  public List<Conflict> conflicts() {
    return List.of(conflicts);
  }

  /** One stale call or element. */
  public static final class Conflict implements Serializable {
    private static final long serialVersionUID = 1L;

    private final int index;
    private final long expectedVersion;
    private final @Nullable Long actualVersion;

    /** Creates a conflict. */
    public Conflict(int index, long expectedVersion, OptionalLong actualVersion) {
      this.index = index;
      this.expectedVersion = expectedVersion;
      this.actualVersion = actualVersion.isPresent() ? actualVersion.getAsLong() : null;
    }

    /**
     * Returns the position, from 0, of the element in its collection, or of the call among the
     * writes queued since the last flush. It is 0 for a single call.
     */
    public int index() {
      return index;
    }

    /** Returns the version that was expected. */
    public long expectedVersion() {
      return expectedVersion;
    }

    /** Returns the row's version, or nothing if the method's own WHERE matches no row. */
    public OptionalLong actualVersion() {
      return actualVersion == null ? OptionalLong.empty() : OptionalLong.of(actualVersion);
    }

    @Override
    public String toString() {
      return "Conflict[index="
          + index
          + ", expected="
          + expectedVersion
          + ", actual="
          + actualVersion
          + "]";
    }
  }
}
