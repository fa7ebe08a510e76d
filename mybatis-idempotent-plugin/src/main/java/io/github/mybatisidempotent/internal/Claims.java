package io.github.mybatisidempotent.internal;

import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.internal.dedup.Claim;
import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.dialect.Dialect;
import io.github.mybatisidempotent.internal.dialect.Failure;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.util.List;
import org.apache.ibatis.mapping.MappedStatement;

/** Claims keys for some work, and sees that none stays claimed if the work fails. */
final class Claims {
  /** What to do once each key is won or taken. */
  interface Work<T> {
    T run(Claim claim) throws SQLException;
  }

  private Claims() {}

  /** The transaction must be open. */
  static <T> T around(
      SessionTransaction transaction,
      MappedStatement statement,
      String caller,
      List<Key> keys,
      Work<T> work)
      throws SQLException {
    Link link = transaction.link;
    Claim claim = new Claim(link.dedupTable(statement, caller), link.guards.nextClaimId());
    try {
      try {
        claim.bidFor(keys, caller);
      } catch (SQLException e) {
        link.explainMissingTable(e, caller);
        throw e;
      }
      return work.run(claim);
    } catch (Throwable e) {
      giveBack(transaction, claim, e);
      throw e;
    }
  }

  static DuplicateRequestException duplicate(
      String caller, List<DuplicateRequestException.Duplicate> duplicates) {
    return new DuplicateRequestException(
        caller
            + ": "
            + (duplicates.size() == 1 ? "This request" : duplicates.size() + " requests")
            + " in scope '"
            + duplicates.get(0).scope()
            + "' came before, and nothing was written. Answer as for the first, or use a new key for a new request.",
        duplicates);
  }

  private static void giveBack(SessionTransaction transaction, Claim claim, Throwable failure) {
    transaction.failed(failure);
    if (!transaction.isUsable()) {
      return;
    }
    try {
      if (outcomeUnknown(failure, transaction.link.dialect()) || !claim.undo()) {
        transaction.doom(failure);
      }
    } catch (SQLException | RuntimeException e) {
      failure.addSuppressed(e);
      transaction.failed(e);
      transaction.doom(failure);
    }
  }

  /**
   * A driver reports its own time-out even if the statement finished before it could be stopped.
   */
  private static boolean outcomeUnknown(Throwable failure, Dialect dialect) {
    SQLTimeoutException timeout = Causes.find(failure, SQLTimeoutException.class);
    return timeout != null && dialect.classify(timeout) == Failure.OTHER;
  }
}
