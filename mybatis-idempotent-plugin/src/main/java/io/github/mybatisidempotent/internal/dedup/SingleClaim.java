package io.github.mybatisidempotent.internal.dedup;

import io.github.mybatisidempotent.internal.sql.Around;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.Seata;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The claim of one key for work that runs once, with a bounded wait.
 *
 * @param id what the key's row carries if it was won
 * @param earlier the row of the first request, or null if the key was won
 */
public record SingleClaim(long id, @Nullable StoredKey earlier) {
  /**
   * Waits up to that many seconds for a transaction that holds the key.
   *
   * @param repeatable whether the transaction holds nothing else, and is begun again if it loses a
   *     race. A known key is then only read, so that a commit has nothing to flush to disk
   */
  public static SingleClaim of(
      Key key, DedupTable table, Atomic attempt, int waitSeconds, boolean repeatable)
      throws SQLException {
    DedupTable part = table.partOf(key);
    return part.waitingUpTo(
        waitSeconds,
        () -> {
          SingleClaim quiet = repeatable ? withoutTouching(key, part) : null;
          if (quiet != null) {
            return quiet;
          }
          Claim claim = Claim.of(List.of(key), part, attempt);
          return new SingleClaim(claim.id(), claim.earlier(key));
        });
  }

  /** A plain read of a key that has not expired. Null if only a claim can tell. */
  public static @Nullable StoredKey peek(Key key, DedupTable table, int waitSeconds)
      throws SQLException {
    List<DedupTable> parts = table.holding(key.shard());
    // Under Seata, a row that is there may yet be taken back.
    if (parts.size() != 1 || table.connection.seata() != Seata.Role.NONE) {
      return null;
    }
    DedupTable part = parts.get(0);
    // Only in a transaction does SERIALIZABLE make a read wait for a lock.
    return table.connection.jdbc().getAutoCommit()
        ? read(key, part)
        : part.waitingUpTo(waitSeconds, () -> Optional.ofNullable(read(key, part))).orElse(null);
  }

  private static @Nullable StoredKey read(Key key, DedupTable part) throws SQLException {
    StoredKey row = part.find(key).orElse(null);
    if (row != null) {
      key.checkPayload(row.fingerprint(), part.caller);
    }
    return row;
  }

  /** Returns false if the key has been freed since it was won. */
  public boolean store(Key key, DedupTable table, byte @Nullable [] result) throws SQLException {
    return ResultColumns.store(table.partOf(key), key, id, result);
  }

  /** Null if the key has expired, or its row cannot be seen. */
  private static @Nullable SingleClaim withoutTouching(Key key, DedupTable part)
      throws SQLException {
    Around skip = part.dialect.skipKnownKey(part.rows().format());
    if (skip == null || part.connection.seata() != Seata.Role.NONE) {
      return null;
    }
    Claim inserted = Claim.ifAbsent(key, part, skip);
    if (inserted != null) {
      return new SingleClaim(inserted.id(), null);
    }
    StoredKey row = read(key, part);
    return row == null ? null : new SingleClaim(row.claimId(), row);
  }
}
