package io.github.mybatisidempotent.internal.write;

import io.github.mybatisidempotent.RowCountException;
import io.github.mybatisidempotent.internal.mybatis.SecondLevelCache;
import io.github.mybatisidempotent.internal.transaction.Framework;
import io.github.mybatisidempotent.internal.transaction.SessionTransaction;
import io.github.mybatisidempotent.internal.version.Conflicts;
import java.util.ArrayList;
import java.util.List;
import org.apache.ibatis.mapping.MappedStatement;

/** Collects the calls of one write or flush that matched the wrong number of rows. */
final class Misses {
  private final SessionTransaction transaction;
  private final List<Integer> positions = new ArrayList<>();
  private String firstReason = "";
  private int firstCount;

  Misses(SessionTransaction transaction) {
    this.transaction = transaction;
  }

  void add(int index, String method, MappedStatement statement, int expected, int actual) {
    if (positions.isEmpty()) {
      firstCount = actual;
      firstReason =
          method
              + ": Expected "
              + (expected == RowRule.AT_LEAST_ONE ? "at least 1" : expected)
              + (expected == RowRule.AT_LEAST_ONE || expected == 1 ? " row" : " rows")
              + ", but "
              + actual
              + " matched, so nothing was written. "
              + (actual == 0 || actual < expected
                  ? "A row is gone, or fails a condition of the statement."
                  : "The statement's condition fits more rows than it should.");
    }
    positions.add(index);
    // The caller may have acted on a cached row, and will now look at it again.
    transaction.evictCache(SecondLevelCache.of(statement));
    transaction.count(Framework.Event.MISS, statement.getId(), 1);
  }

  RowCountException toException() {
    return new RowCountException(
        firstReason + Conflicts.which("Missed", positions), firstCount, positions, null);
  }
}
