package io.github.mybatisidempotent;

import com.fasterxml.jackson.annotation.JsonProperty;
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

  @JsonProperty private final Conflict[] conflicts;

  /** Creates an exception for at least one conflict. */
  public StaleVersionException(
      String message, List<Conflict> conflicts, @Nullable Throwable cause) {
    super(message, cause);
    if (conflicts.isEmpty()) {
      throw new IllegalArgumentException("conflicts is empty");
    }
    this.conflicts = conflicts.toArray(Conflict[]::new);
  }

  /** For your tests: the row has changed to another version. */
  public static StaleVersionException of(long expected, long actual) {
    return new StaleVersionException(
        "Expected version " + expected + ", but found " + actual + ".",
        List.of(new Conflict(0, expected, OptionalLong.of(actual))),
        null);
  }

  /** For your tests: the row is {@linkplain Reason#GONE gone}. */
  public static StaleVersionException gone(long expected) {
    return new StaleVersionException(
        "Expected version " + expected + ", but no row matches.",
        List.of(new Conflict(0, expected, OptionalLong.empty())),
        null);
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

  @JsonProperty
  private long getExpectedVersion() {
    return expectedVersion();
  }

  @JsonProperty
  private @Nullable Long getActualVersion() {
    return conflicts[0].actualVersion;
  }

  @JsonProperty
  private Reason getReason() {
    return reason();
  }

  /** One stale call or element. */
  public static final class Conflict implements Serializable {
    private static final long serialVersionUID = 1L;

    @JsonProperty private final int index;
    @JsonProperty private final long expectedVersion;
    @JsonProperty private final @Nullable Long actualVersion;
    @JsonProperty private final Reason reason;
    private final long rowHash;

    /** Creates a conflict with a row that has changed or, with no actual version, is gone. */
    public Conflict(int index, long expectedVersion, OptionalLong actualVersion) {
      this(
          index,
          expectedVersion,
          actualVersion,
          actualVersion.isPresent() ? Reason.CHANGED : Reason.GONE,
          0);
    }

    /** Creates a conflict with all its facts. */
    public Conflict(
        int index, long expectedVersion, OptionalLong actualVersion, Reason reason, long rowHash) {
      this.index = index;
      this.expectedVersion = expectedVersion;
      this.actualVersion = actualVersion.isPresent() ? actualVersion.getAsLong() : null;
      this.reason = reason;
      this.rowHash = rowHash;
    }

    /** Returns why the call was stale. */
    public Reason reason() {
      return reason;
    }

    /** Returns a number that is the same for conflicts on the same row, or 0 if none is known. */
    public long rowHash() {
      return rowHash;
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
