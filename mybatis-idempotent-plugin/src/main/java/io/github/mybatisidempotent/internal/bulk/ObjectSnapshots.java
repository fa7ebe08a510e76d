package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.internal.mapper.Property;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Calendar;
import java.util.Date;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Notes what an object and those that its statement reads hold, to tell later what has changed. */
final class ObjectSnapshots {
  private record Held(Object holder, Property property, Object value) {}

  /** The values at one moment. */
  static final class Snapshot {
    private final List<Held> values = new ArrayList<>();
    private boolean complete = true;

    /** False if there were too many objects, so that an edit may go unseen. */
    boolean isComplete() {
      return complete;
    }

    /** The values that have been replaced since. One that was null has only been filled in. */
    List<Edit> edits() {
      List<Edit> edits = new ArrayList<>(0);
      for (Held held : values) {
        Object now = held.property.get(held.holder);
        if (!Objects.equals(held.value, now)) {
          edits.add(new Edit(held.holder, held.property, held.value, now));
        }
      }
      return edits;
    }
  }

  private final ObjectWalk objects;
  private boolean cutShort;

  ObjectSnapshots(ReadNames names) {
    objects = new ObjectWalk(names, false);
  }

  Snapshot take(Object element, @Nullable Object arguments) {
    Snapshot snapshot = new Snapshot();
    snapshot.complete =
        objects.walk(
            element,
            arguments,
            (holder, property, value) -> {
              if (property != null && value != null) {
                snapshot.values.add(new Held(holder, property, value));
              }
              return true;
            });
    return snapshot;
  }

  /** A number that changes when what the object holds does. */
  long digest(Object root) {
    long[] digest = {hash(root)};
    cutShort |=
        !objects.walk(
            root,
            null,
            (holder, property, value) -> {
              digest[0] = digest[0] * 0x9E3779B97F4A7C15L + hash(value);
              return true;
            });
    return digest[0];
  }

  /** Whether some digest has left objects out. */
  boolean wasCutShort() {
    return cutShort;
  }

  /** A bean's own hashCode may leave fields out, or go round in circles. */
  private static int hash(@Nullable Object value) {
    if (value instanceof CharSequence || value instanceof Number || value instanceof Character) {
      return value.toString().hashCode();
    }
    if (value instanceof byte[] bytes) {
      return Arrays.hashCode(bytes);
    }
    return value instanceof Date || value instanceof Calendar || value instanceof Boolean
        ? value.hashCode()
        : System.identityHashCode(value);
  }
}
