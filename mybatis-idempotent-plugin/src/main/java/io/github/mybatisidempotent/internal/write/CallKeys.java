package io.github.mybatisidempotent.internal.write;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.DuplicateRequestException.Duplicate;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.internal.dedup.Claim;
import io.github.mybatisidempotent.internal.dedup.DedupRule;
import io.github.mybatisidempotent.internal.dedup.DedupTable;
import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.dedup.StoredKey;
import io.github.mybatisidempotent.internal.mapper.PropertyPath;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Claims the keys of one attempt at a write, and sorts its calls into new ones and duplicates. */
final class CallKeys {
  private final Writer writer;
  private final Plan plan;
  private final Atomic attempt;

  /** The latest chunk's. */
  private @Nullable Claim claim;

  /** The latest chunk's calls whose key an earlier one of that chunk has won. */
  private List<Call> repeats = List.of();

  /** The claims of earlier chunks, whose keys did not come before this write. */
  private @Nullable Set<Long> ownClaims;

  private @Nullable List<Duplicate> refused;

  /** The positions of the refused calls whose first request has matched no row. */
  private @Nullable List<Integer> refusedAsEmpty;

  /** Whether any element under a key for all of them may have matched a row. */
  private boolean anyMatched;

  CallKeys(Writer writer, Atomic attempt) {
    this.writer = writer;
    this.plan = writer.plan;
    this.attempt = attempt;
  }

  /** Returns the chunk's calls that are to be sent: none, once a duplicate has failed the write. */
  List<Call> claim(List<Call> calls) throws SQLException {
    if (plan.dedup == null) {
      return calls;
    }
    Key shared = writer.sharedKey();
    List<Call> fresh = shared == null ? claimEach(calls) : claimForAll(shared) ? calls : null;
    if (fresh == null || refused != null) {
      calls.forEach(Call::restoreVersion);
      return List.of();
    }
    return fresh;
  }

  void throwIfRefused() {
    if (refused != null) {
      String which = refused.size() == 1 ? "This request" : refused.size() + " requests";
      String seen = which + " in scope '" + refused.get(0).scope() + "' came before";
      DuplicateRequestException duplicate =
          Duplicates.exception(plan, seen, "use a new key for a new request", refused);
      throw refusedAsEmpty == null
          ? duplicate
          : Duplicates.matchedNoRow(plan, refusedAsEmpty, duplicate);
    }
  }

  private boolean claimForAll(Key key) throws SQLException {
    if (claim == null) {
      claim = bid(List.of(key));
      StoredKey earlier = claim.earlier(key);
      if (earlier != null) {
        Duplicates.count(1, writer.request.statement(), writer.transaction);
        if (throwsOnDuplicate()) {
          refuse(0, key, earlier);
        }
      }
    }
    return claim.earlier(key) == null;
  }

  private List<Call> claimEach(List<Call> calls) throws SQLException {
    if (claim != null) {
      ownClaims = ownClaims == null ? new HashSet<>() : ownClaims;
      ownClaims.add(claim.id());
      repeats = List.of();
    }
    Call lead = calls.get(0);
    Key stored = lead.storedAsChanged(lead.request.parameter());
    lead.key = stored == null ? lead.key : stored;
    Claim latest = bid(Call.keysOf(calls));
    claim = latest;
    if (latest.won().size() == calls.size()) {
      return calls;
    }
    Map<Key, Call> fresh = new LinkedHashMap<>();
    repeats = new ArrayList<>();
    for (Call call : calls) {
      Key key = requireNonNull(call.key);
      StoredKey earlier = latest.earlier(key);
      if (earlier == null && fresh.putIfAbsent(key, call) == null) {
        continue;
      }
      if (earlier == null) {
        repeats.add(call);
      }
      call.restoreVersion();
      boolean own = earlier == null || (ownClaims != null && ownClaims.contains(earlier.claimId()));
      if (throwsOnDuplicate()
          || (earlier != null
              && !DedupRule.replay(earlier.generatedValues(), call.replaySlots)
              && !own)) {
        refuse(call.index, key, own ? null : earlier);
      }
    }
    Duplicates.count(calls.size() - fresh.size(), writer.request.statement(), writer.transaction);
    return List.copyOf(fresh.values());
  }

  private Claim bid(List<Key> keys) throws SQLException {
    return Claim.of(keys, table(), attempt);
  }

  private DedupTable table() throws SQLException {
    return DedupTable.of(writer.connection, writer.request.statement(), plan.name);
  }

  private boolean throwsOnDuplicate() {
    return requireNonNull(plan.dedup).onDuplicate == OnDuplicate.THROW;
  }

  /** {@code earlier} is null for a key that this very write has claimed. */
  private void refuse(int index, Key key, @Nullable StoredKey earlier) throws SQLException {
    refused = refused == null ? new ArrayList<>() : refused;
    refused.add(
        new Duplicate(
            index, key.scope(), key.parts(), earlier == null ? null : earlier.firstSeen()));
    BatchQueue batch = writer.request.session().batch;
    if (earlier != null
        && throwsOnDuplicate()
        && (earlier.matchedNoRow() || (batch != null && batch.flushIfWaiting(key)))) {
      refusedAsEmpty = refusedAsEmpty == null ? new ArrayList<>() : refusedAsEmpty;
      refusedAsEmpty.add(index);
    }
  }

  /** Marks the keys of the chunk's writes that have matched no row, so that a resend is told. */
  void markEmptyWrites(List<Call> fresh) throws SQLException {
    if (!plan.marksEmptyWrites) {
      return;
    }
    List<Key> empty = null;
    Key shared = writer.sharedKey();
    for (int i = 0; i < fresh.size(); i++) {
      Call call = fresh.get(i);
      // A flush settles its calls, and marks their keys itself.
      if (!call.matchedNoRow() || call.rows == null) {
        anyMatched = true;
      } else if (shared == null) {
        empty = empty == null ? new ArrayList<>() : empty;
        empty.add(requireNonNull(call.key));
      }
    }
    if (shared != null && !anyMatched && !writer.hasMore()) {
      empty = List.of(shared);
    }
    if (empty != null) {
      table().markMatchedNoRow(empty);
    }
  }

  /** For REPLAY: keeps the new rows' generated keys, and gives them to the chunk's own repeats. */
  void storeGenerated(List<Call> fresh) throws SQLException {
    if (claim == null || fresh.get(0).replaySlots.isEmpty()) {
      return;
    }
    Map<Key, List<@Nullable Object>> generated = new HashMap<>();
    for (Call call : fresh) {
      generated.put(
          requireNonNull(call.key),
          requireNonNull(call.plan.dedup)
              .replaySlots(call.statement(), call.request.parameter())
              .stream()
              .<@Nullable Object>map(PropertyPath.Slot::get)
              .toList());
    }
    claim.storeGenerated(generated);
    for (Call repeat : repeats) {
      DedupRule.replay(requireNonNull(generated.get(repeat.key)), repeat.replaySlots);
    }
  }
}
