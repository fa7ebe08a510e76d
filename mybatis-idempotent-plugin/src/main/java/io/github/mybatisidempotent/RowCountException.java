package io.github.mybatisidempotent;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A write did not match the number of rows that {@link ExpectRows} asks for, and nothing was
 * written. It is also the answer to the resend of a {@link DedupInsert} request that matched no
 * row.
 */
public final class RowCountException extends IdempotencyException {
  private static final long serialVersionUID = 1L;

  @JsonProperty private final int actual;
  @JsonProperty private final int[] positions;

  /** Creates an exception for at least one position. */
  public RowCountException(
      String message, int actual, List<Integer> positions, @Nullable Throwable cause) {
    super(message, cause);
    if (positions.isEmpty()) {
      throw new IllegalArgumentException("positions is empty");
    }
    this.actual = actual;
    this.positions = positions.stream().mapToInt(Integer::intValue).toArray();
  }

  /** For your tests: a single call has matched that many rows. */
  public static RowCountException of(int actual) {
    return new RowCountException(
        "The write matched " + actual + " rows.", actual, List.of(0), null);
  }

  /** For your tests: the elements at these positions have matched no row. */
  public static RowCountException at(int... positions) {
    List<Integer> all = Arrays.stream(positions).boxed().toList();
    return new RowCountException("The elements at " + all + " matched no row.", 0, all, null);
  }

  /** Returns how many rows the call matched. Of several that missed, this is the first one's. */
  public int actual() {
    return actual;
  }

  /**
   * Returns the position, from 0, of each element that missed in its collection, or of each such
   * call among the writes queued since the last flush. For a single call it holds only 0.
   */
  public List<Integer> positions() {
    return Arrays.stream(positions).boxed().toList();
  }
}
