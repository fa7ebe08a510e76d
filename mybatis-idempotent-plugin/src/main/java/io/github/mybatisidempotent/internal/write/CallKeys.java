package io.github.mybatisidempotent.internal.write;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.DuplicateRequestException.Duplicate;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.internal.dedup.Claim;
import io.github.mybatisidempotent.internal.dedup.DedupRule;
import io.github.mybatisidempotent.internal.dedup.DedupTable;
import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.dedup.StoredKey;
import io.github.mybatisidempotent.internal.mapper.PropertyPath;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.SessionTransaction;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/** Claims the keys of a write, and sorts its calls into new ones and duplicates. */
final class CallKeys {
  /** The calls to send. */
  final List<Call> fresh;

  /** The calls whose key an earlier one of the same write has won. */
  private final List<Call> repeats;

  private final @Nullable Claim claim;

  private CallKeys(List<Call> fresh, List<Call> repeats, @Nullable Claim claim) {
    this.fresh = fresh;
    this.repeats = repeats;
    this.claim = claim;
  }

  /** Does with the duplicates what the method asks. */
  static CallKeys claim(List<Call> calls, SessionTransaction transaction, Atomic attempt)
      throws SQLException {
    Plan plan = calls.get(0).plan;
    if (plan.dedup == null) {
      return new CallKeys(calls, List.of(), null);
    }
    MappedStatement statement = calls.get(0).statement();
    Claim claim =
        Claim.of(
            Call.keysOf(calls),
            DedupTable.of(transaction.connection, statement, plan.name),
            attempt);
    if (claim.won().size() == calls.size()) {
      return new CallKeys(calls, List.of(), claim);
    }
    Map<Key, Call> fresh = new LinkedHashMap<>();
    List<Call> repeats = new ArrayList<>();
    List<Duplicate> refused = new ArrayList<>();
    for (Call call : calls) {
      Key key = requireNonNull(call.key);
      StoredKey earlier = claim.earlier(key);
      if (earlier == null && fresh.putIfAbsent(key, call) == null) {
        continue;
      }
      if (earlier == null) {
        repeats.add(call);
      }
      call.restoreVersion();
      if (plan.dedup.onDuplicate == OnDuplicate.THROW
          || (earlier != null && !DedupRule.replay(earlier.generatedValues(), call.replaySlots))) {
        refused.add(
            new Duplicate(
                call.index,
                key.scope(),
                key.parts(),
                earlier == null ? null : earlier.firstSeen()));
      }
    }
    Duplicates.count(calls.size() - fresh.size(), statement, transaction);
    if (!refused.isEmpty()) {
      String which = refused.size() == 1 ? "This request" : refused.size() + " requests";
      String seen = which + " in scope '" + refused.get(0).scope() + "' came before";
      throw Duplicates.exception(plan, seen, "use a new key for a new request", refused);
    }
    return new CallKeys(List.copyOf(fresh.values()), repeats, claim);
  }

  /** For REPLAY: keeps the new rows' generated keys, and gives them to this write's own repeats. */
  void storeGenerated() throws SQLException {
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
