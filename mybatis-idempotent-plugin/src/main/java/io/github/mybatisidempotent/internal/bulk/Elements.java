package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.InvalidGuardException;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.PrimitiveIterator;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** The elements of one call, as they were when it began. It holds one reference for each. */
final class Elements {
  private final EachRule rule;
  private final Map<String, @Nullable Object> shared;
  private final List<Object> elements = new ArrayList<>();

  Elements(
      EachRule rule, Map<String, @Nullable Object> shared, Object collection, ReadNames names) {
    this.rule = rule;
    this.shared = shared;
    if (!(collection instanceof Iterable<?> iterable)) {
      IntStream.range(0, Array.getLength(collection)).forEach(i -> add(Array.get(collection, i)));
    } else if (holdsItsElements(iterable)) {
      iterable.forEach(this::add);
    } else {
      addChecked(iterable, names);
    }
  }

  int size() {
    return elements.size();
  }

  Object element(int index) {
    return elements.get(index);
  }

  ElementArguments arguments(int index) {
    return new ElementArguments(rule, shared, elements.get(index));
  }

  /** What a method for one element would pass to MyBatis. */
  Object parameter(int index) {
    return rule.passesBare(elements.get(index)) ? elements.get(index) : arguments(index);
  }

  /** A view, even one of the JDK's, may stand on anything. */
  private static boolean holdsItsElements(Iterable<?> iterable) {
    return iterable instanceof ArrayList
        || iterable instanceof HashSet
        || iterable instanceof LinkedList
        || iterable.getClass().getName().equals("java.util.Arrays$ArrayList")
        || iterable.getClass().getName().startsWith("java.util.ImmutableCollections$");
  }

  /** An iterator may fill one object, or one buffer in it, again for each element. */
  private void addChecked(Iterable<?> iterable, ReadNames names) {
    ObjectSnapshots snapshots = new ObjectSnapshots(names);
    LongStream.Builder handedOut = LongStream.builder();
    for (Object element : iterable) {
      add(element);
      handedOut.add(snapshots.digest(element));
    }
    if (snapshots.wasCutShort() && !handsOutTheSameAgain(iterable)) {
      throw new InvalidGuardException(
          "The elements of '"
              + rule.name()
              + "' lead to too many objects to tell whether its iterator reuses one."
              + " Give each element objects of its own, in an ArrayList.");
    }
    ObjectSnapshots later = new ObjectSnapshots(names);
    PrimitiveIterator.OfLong digests = handedOut.build().iterator();
    for (int i = 0; i < elements.size(); i++) {
      if (digests.nextLong() != later.digest(elements.get(i))) {
        throw new InvalidGuardException(
            "Element "
                + i
                + " of '"
                + rule.name()
                + "' changed while the later ones were read, as when an iterator reuses one object."
                + " Give each element an object of its own, in a list.");
      }
    }
  }

  /** A collection that hands out the same distinct objects twice holds them. */
  private boolean handsOutTheSameAgain(Iterable<?> iterable) {
    if (!(iterable instanceof Collection<?> collection)) {
      return false;
    }
    Iterator<?> again = collection.iterator();
    Set<Object> distinct = Collections.newSetFromMap(new IdentityHashMap<>());
    return elements.stream()
        .allMatch(first -> again.hasNext() && again.next() == first && distinct.add(first));
  }

  private void add(@Nullable Object element) {
    if (element == null) {
      throw new InvalidGuardException(
          "Element " + elements.size() + " of '" + rule.name() + "' is null. Leave it out.");
    }
    elements.add(element);
  }
}
