package io.github.mybatisidempotent.internal;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.DuplicateRequestException.Duplicate;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.internal.dedup.Claim;
import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.dedup.StoredKey;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Claims the keys of a bulk write, and sorts its elements into new ones and duplicates. */
final class ElementKeys {
  private final SessionTransaction transaction;
  private final List<Element> elements;
  private final Call first;
  private final Claim claim;

  /** The elements whose key an earlier element of the same call has won. */
  private final List<Element> repeats = new ArrayList<>();

  /** Claims the keys. If anything fails from here on, the caller rolls the claim back. */
  ElementKeys(SessionTransaction transaction, List<Element> elements) throws SQLException {
    this.transaction = transaction;
    this.elements = elements;
    this.first = elements.get(0).call();
    List<Key> keys = elements.stream().map(Element::key).toList();
    this.claim = Claims.around(transaction, first.statement, first.plan.name, keys, bid -> bid);
  }

  /** Returns the new elements, and does with the duplicates what the method asks. */
  List<Element> newElements() {
    if (claim.won().size() == elements.size()) {
      return elements;
    }
    boolean throwing = requireNonNull(first.plan.dedup).onDuplicate == OnDuplicate.THROW;
    Map<Key, Element> fresh = new LinkedHashMap<>();
    List<Duplicate> refused = new ArrayList<>();
    for (Element element : elements) {
      Key key = element.key();
      StoredKey earlier = claim.earlier(key);
      if (earlier == null && fresh.putIfAbsent(key, element) == null) {
        continue;
      }
      if (earlier == null) {
        repeats.add(element);
      }
      if (throwing || (earlier != null && !DedupRule.replay(earlier, element.call().replaySlots))) {
        refused.add(
            new Duplicate(
                element.index(),
                key.scope(),
                key.parts(),
                earlier == null ? null : earlier.firstSeen()));
      }
    }
    transaction.count(Host.Event.DUPLICATE, first.statement, elements.size() - fresh.size());
    if (!refused.isEmpty()) {
      throw Claims.duplicate(first.plan.name, refused);
    }
    return List.copyOf(fresh.values());
  }

  /** For REPLAY: keeps the new rows' generated keys, and gives them to this call's own repeats. */
  void shareGeneratedKeys(List<Element> written) throws SQLException {
    if (first.replaySlots.isEmpty()) {
      return;
    }
    Map<Key, List<@Nullable Object>> generated = new HashMap<>();
    for (Element element : written) {
      generated.put(element.key(), element.call().generatedValues());
    }
    claim.storeGenerated(generated);
    for (Element repeat : repeats) {
      DedupRule.replay(requireNonNull(generated.get(repeat.key())), repeat.call().replaySlots);
    }
  }
}
