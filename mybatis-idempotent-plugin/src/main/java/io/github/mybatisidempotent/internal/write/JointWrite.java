package io.github.mybatisidempotent.internal.write;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.dedup.Claim;
import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Claims and sends the calls of several callers in one attempt. Unlike the elements of a list they
 * do not stand or fall together: a duplicate or a miss is noted in its {@link Share}, and the rest
 * go on.
 */
public final class JointWrite {
  /** Sends the statements of the shares that are no duplicates, and gives each its count. */
  public interface Sender {
    void send() throws SQLException;
  }

  private JointWrite() {}

  /** Runs on the connection of {@code leader}, in a transaction that holds nothing else. */
  public static void attempt(Writer leader, List<Share> shares, Atomic attempt, Sender sender)
      throws SQLException {
    CallKeys keys = new CallKeys(leader, attempt);
    Claim claim = null;
    if (leader.plan.dedup != null) {
      claim = keys.claimForCallers(shares.stream().map(share -> share.call).toList());
      attempt.savepoints().touch();
      for (Share share : shares) {
        share.lostTo = claim.earlier(requireNonNull(share.call.key)) == null ? null : claim;
      }
    }
    sender.send();

    List<Call> kept = new ArrayList<>(shares.size());
    List<Key> empty = new ArrayList<>();
    Set<Key> freed = new HashSet<>();
    for (Share share : shares) {
      Call call = share.call;
      if (share.isDuplicate()) {
        continue;
      }
      if (share.count < 0 || (share.count > 0 && share.fails())) {
        throw call.plan.refusal("One call of a group has a count that only a rollback can settle.");
      }
      if (!share.fails()) {
        kept.add(call);
        if (share.count == 0 && call.plan.marksEmptyWrites) {
          empty.add(requireNonNull(call.key));
        }
      } else if (call.key != null) {
        freed.add(call.key);
      }
    }
    if (kept.isEmpty()) {
      return; // The attempt ends with a rollback, which frees the keys too.
    }
    leader.transaction.markWritten();
    if (!freed.isEmpty()) {
      requireNonNull(claim).release(freed);
    }
    keys.storeGenerated(kept);
    if (!empty.isEmpty()) {
      keys.table().markMatchedNoRow(empty);
    }
  }
}
