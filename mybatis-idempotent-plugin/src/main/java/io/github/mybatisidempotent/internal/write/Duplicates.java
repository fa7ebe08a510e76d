package io.github.mybatisidempotent.internal.write;

import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.DuplicateRequestException.Duplicate;
import io.github.mybatisidempotent.RowCountException;
import io.github.mybatisidempotent.internal.mybatis.SecondLevelCache;
import io.github.mybatisidempotent.internal.transaction.Framework;
import io.github.mybatisidempotent.internal.transaction.SessionTransaction;
import io.github.mybatisidempotent.internal.version.Conflicts;
import java.util.List;
import org.apache.ibatis.mapping.MappedStatement;

/** What every kind of write does about a request that came before. */
public final class Duplicates {
  private Duplicates() {}

  /** The caller will now look for the first request's row, which a cache may not have. */
  public static void count(
      int duplicates, MappedStatement statement, SessionTransaction transaction) {
    if (duplicates > 0) {
      transaction.evictCache(SecondLevelCache.of(statement));
      transaction.count(Framework.Event.DUPLICATE, statement.getId(), duplicates);
    }
  }

  public static DuplicateRequestException exception(
      Plan plan, String seen, String otherFix, List<Duplicate> duplicates) {
    return new DuplicateRequestException(
        plan.name
            + ": "
            + seen
            + ", and nothing was written. Answer as for the first request, or "
            + otherFix
            + ".",
        duplicates);
  }

  /** For a resend that must not be told "already applied". */
  static RowCountException matchedNoRow(
      Plan plan, List<Integer> positions, DuplicateRequestException duplicates) {
    RowCountException missed =
        new RowCountException(
            plan.name
                + ": A request in scope '"
                + duplicates.scope()
                + "' came before and matched no row, and nothing was written now either."
                + " Answer as for the first request, or add @ExpectRows, with which a miss frees the key."
                + Conflicts.which("Missed", positions),
            0,
            positions,
            null);
    // As a cause, it would be found by code that takes a duplicate for a success.
    missed.addSuppressed(duplicates);
    return missed;
  }
}
