package io.github.mybatisidempotent;

import java.io.Serializable;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** A row did not have the version that a {@link VersionGuarded} call expected. */
public final class StaleVersionException extends IdempotencyException {
  private static final long serialVersionUID = 1L;

  /** Why a call was stale. */
  public enum Reason {
    /** A row has another version. */
    CHANGED,
    /**
     * The method's own WHERE matches no row: it is gone, or fails a condition such as {@code stock
     * >= ?}.
     */
    GONE,
    /**
     * No other version can be shown: the row's is NULL, or could not be read. Treat it as changed.
     */
    UNKNOWN
  }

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

  /** Returns why the first stale call was stale. */
  public Reason reason() {
    return conflicts[0].reason();
  }

  /**
   * Returns the version that the first stale call's row has now, if the {@link #reason} is {@code
   * CHANGED}.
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
    private final boolean unknown;

    /** Creates a conflict with a row that has changed or, with no actual version, is gone. */
    public Conflict(int index, long expectedVersion, OptionalLong actualVersion) {
      this(
          index,
          expectedVersion,
          actualVersion.isPresent() ? actualVersion.getAsLong() : null,
          false);
    }

    private Conflict(
        int index, long expectedVersion, @Nullable Long actualVersion, boolean unknown) {
      this.index = index;
      this.expectedVersion = expectedVersion;
      this.actualVersion = actualVersion;
      this.unknown = unknown;
    }

    /** Creates a conflict whose reason is {@link Reason#UNKNOWN}. */
    public static Conflict unknown(int index, long expectedVersion) {
      return new Conflict(index, expectedVersion, null, true);
    }

    /** Returns why the call was stale. */
    public Reason reason() {
      return unknown ? Reason.UNKNOWN : actualVersion == null ? Reason.GONE : Reason.CHANGED;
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

    /** Returns the row's version, if the {@link #reason} is {@code CHANGED}. */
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
          + (actualVersion == null ? reason() : actualVersion)
          + "]";
    }
  }
}
