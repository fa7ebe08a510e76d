package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.InvalidGuardException;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.PrimitiveIterator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** The elements of one call, as they were when it began. It holds one reference for each. */
final class Elements {
  private final EachRule rule;
  private final Map<String, @Nullable Object> shared;
  private final List<Object> elements = new ArrayList<>();

  Elements(EachRule rule, Map<String, @Nullable Object> shared, Object collection) {
    this.rule = rule;
    this.shared = shared;
    if (!(collection instanceof Iterable<?> iterable)) {
      IntStream.range(0, Array.getLength(collection)).forEach(i -> add(Array.get(collection, i)));
    } else if (holdsItsElements(iterable)) {
      iterable.forEach(this::add);
    } else {
      addChecked(iterable);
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
        || iterable.getClass().getName().startsWith("java.util.ImmutableCollections$");
  }

  /** An iterator may fill one object, or one buffer in it, again for each element. */
  private void addChecked(Iterable<?> iterable) {
    Snapshots snapshots = new Snapshots();
    LongStream.Builder handedOut = LongStream.builder();
    for (Object element : iterable) {
      add(element);
      handedOut.add(snapshots.digest(element));
    }
    PrimitiveIterator.OfLong digests = handedOut.build().iterator();
    for (int i = 0; i < elements.size(); i++) {
      if (digests.nextLong() != snapshots.digest(elements.get(i))) {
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

  private void add(@Nullable Object element) {
    if (element == null) {
      throw new InvalidGuardException(
          "Element " + elements.size() + " of '" + rule.name() + "' is null. Leave it out.");
    }
    elements.add(element);
  }
}
