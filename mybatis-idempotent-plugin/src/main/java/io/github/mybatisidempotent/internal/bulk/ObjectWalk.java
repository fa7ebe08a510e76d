package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.internal.jdk.Access;
import io.github.mybatisidempotent.internal.mapper.Property;
import io.github.mybatisidempotent.internal.mapper.PropertyPath;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.RandomAccess;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Goes through the objects that an element's statement may read. It reads fields, since a getter
 * may load or compute. One instance serves one pass over a list, in time that grows in step with
 * it.
 */
final class ObjectWalk {
  /** Of the objects that the statement has no known way to, a walk takes this many. */
  private static final int NEARBY = 32;

  /** The steps that one walk may take, if those before it have saved them. */
  private static final int MAX_STEPS = 1 << 16;

  private static final int STEPS_PER_WALK = 256;
  private static final int STEPS_PER_CHILD = 16;

  /** Is shown each value, with the place that holds it unless that cannot be addressed. */
  interface Visitor {
    /** Returns false to end the walk. */
    boolean visit(Object holder, @Nullable Property property, @Nullable Object value);
  }

  /** How much of an object the statement reads. */
  private enum Use {
    UNKNOWN,
    PART,
    WHOLE
  }

  /** {@code own}: the element holds it, or it is an argument that is rendered with each element. */
  private record Node(Object object, Use use, boolean own) {}

  private record Shape(List<OfField> fields, boolean computes) {}

  private record OfField(Field field) implements Property {
    @Override
    public @Nullable Object get(Object holder) {
      try {
        return field.get(holder);
      } catch (IllegalAccessException e) {
        throw new LinkageError("The field was made accessible", e);
      }
    }

    @Override
    public void set(Object holder, @Nullable Object value) {
      try {
        field.set(holder, value);
      } catch (IllegalAccessException e) {
        throw new LinkageError("A field that has changed is not final", e);
      }
    }

    @Override
    public Class<?> type() {
      return Property.box(field.getType());
    }
  }

  private record OfIndex(int index) implements Property {
    @Override
    public @Nullable Object get(Object holder) {
      List<@Nullable Object> items = items(holder);
      return index < items.size() ? items.get(index) : null;
    }

    @Override
    public void set(Object holder, @Nullable Object value) {
      try {
        if (index < items(holder).size()) {
          items(holder).set(index, value);
        }
      } catch (UnsupportedOperationException view) {
        // The list behind it has the change.
      }
    }

    @Override
    public Class<?> type() {
      return Object.class;
    }

    @SuppressWarnings("unchecked")
    static List<@Nullable Object> items(Object holder) {
      return holder instanceof Object[] array
          ? Arrays.asList(array)
          : (List<@Nullable Object>) holder;
    }
  }

  private final ReadNames names;
  private final boolean takesAllBeans;
  private final Map<Class<?>, Shape> shapes = new HashMap<>();
  private final Deque<Node> queue = new ArrayDeque<>(4);
  private IdentityHashMap<Object, Use> seen = new IdentityHashMap<>(0);
  private int steps = MAX_STEPS;

  /**
   * @param takesAllBeans whether to follow each reference to a single object, however far. Even so,
   *     a parent's collection is left out unless the statement reads it, since it holds all
   *     siblings.
   */
  ObjectWalk(ReadNames names, boolean takesAllBeans) {
    this.names = names;
    this.takesAllBeans = takesAllBeans;
  }

  /** Returns false if the visitor ended the walk, or there were too many objects. */
  boolean walk(Object element, @Nullable Object arguments, Visitor visitor) {
    steps = Math.min(MAX_STEPS, steps + STEPS_PER_WALK);
    seen = new IdentityHashMap<>(4);
    queue.clear();
    reach(element, Use.PART, false);
    reach(arguments, Use.PART, false);
    while (!queue.isEmpty()) {
      Node node = queue.removeFirst();
      if (!expand(node, node.object == element, node.object == arguments, visitor)) {
        return false;
      }
    }
    return true;
  }

  private boolean expand(Node node, boolean isElement, boolean isArguments, Visitor visitor) {
    Object holder = node.object;
    if (holder instanceof Map<?, ?> map) {
      if (isElement || node.own) {
        allowFor(map.size());
      }
      for (Map.Entry<?, ?> entry : map.entrySet()) {
        String name = entry.getKey() instanceof String text ? text : null;
        Use use = name == null ? node.use : useOf(node.use, name);
        boolean own = isElement || (isArguments && use == Use.WHOLE);
        if (!step(
            holder,
            name == null ? null : new Property.OfMap(name),
            entry.getValue(),
            use,
            own,
            visitor)) {
          return false;
        }
      }
      return true;
    }
    Collection<?> items = itemsOf(holder);
    if (items != null) {
      if (node.own) {
        allowFor(items.size());
      }
      boolean indexed =
          (holder instanceof List && holder instanceof RandomAccess) || holder instanceof Object[];
      int index = 0;
      for (Object item : items) {
        if (!step(holder, indexed ? new OfIndex(index++) : null, item, node.use, false, visitor)) {
          return false;
        }
      }
      return true;
    }
    Shape shape = shapes.computeIfAbsent(holder.getClass(), this::shapeOf);
    for (OfField field : shape.fields) {
      Use use =
          shape.computes && node.use != Use.UNKNOWN
              ? Use.WHOLE
              : useOf(node.use, field.field.getName());
      if (!step(holder, field, field.get(holder), use, isElement, visitor)) {
        return false;
      }
    }
    return true;
  }

  private void allowFor(int children) {
    steps = (int) Math.min(MAX_STEPS, steps + (long) STEPS_PER_CHILD * children);
  }

  private Use useOf(Use ofHolder, String name) {
    if (ofHolder != Use.PART) {
      return ofHolder;
    }
    return names.takesWhole(name) ? Use.WHOLE : names.has(name) ? Use.PART : Use.UNKNOWN;
  }

  private boolean step(
      Object holder,
      @Nullable Property property,
      @Nullable Object value,
      Use use,
      boolean own,
      Visitor visitor) {
    // A bean's plain fields are free, so that a wide entity costs no more than a narrow one.
    boolean counts = !(property instanceof OfField) || isData(value);
    if (counts && steps == 0) {
      return false;
    }
    steps -= counts ? 1 : 0;
    reach(value, use, own);
    return visitor.visit(holder, property, value);
  }

  private void reach(@Nullable Object value, Use use, boolean own) {
    if (value == null || !isData(value) || (use == Use.UNKNOWN && !takesUnread(value, own))) {
      return;
    }
    Use known = seen.get(value);
    if (known == null || known.compareTo(use) < 0) {
      seen.put(value, use);
      // What the statement names comes first, in case the steps run out.
      if (use == Use.PART) {
        queue.addFirst(new Node(value, use, own));
      } else {
        queue.addLast(new Node(value, use, own));
      }
    }
  }

  private boolean takesUnread(Object value, boolean own) {
    Collection<?> items = value instanceof Map<?, ?> map ? map.values() : itemsOf(value);
    if (takesAllBeans) {
      return items == null || own || (value instanceof Map && items.size() <= NEARBY);
    }
    return seen.size() < NEARBY && (items == null || items.size() <= NEARBY);
  }

  /** Another library's collection may be lazy, and so is read by its fields like any bean. */
  private static @Nullable Collection<?> itemsOf(Object value) {
    if (value instanceof Object[] array) {
      return Arrays.asList(array);
    }
    if (value instanceof Optional<?> optional) {
      return optional.stream().toList();
    }
    if (value instanceof AtomicReference<?> reference) {
      return Collections.singleton(reference.get());
    }
    return value instanceof Collection<?> items
            && (value instanceof ArrayList || value.getClass().getName().startsWith("java.util."))
        ? items
        : null;
  }

  /** MyBatis's lazy loader leads to all of MyBatis. */
  private static boolean isData(@Nullable Object value) {
    if (value == null || value instanceof String || value instanceof Number) {
      return false;
    }
    return value instanceof Map
        || itemsOf(value) != null
        || !(PropertyPath.isValue(value.getClass())
            || value.getClass().getName().startsWith("org.apache.ibatis."));
  }

  private Shape shapeOf(Class<?> type) {
    List<OfField> fields =
        Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass)
            .flatMap(each -> Stream.of(each.getDeclaredFields()))
            .filter(field -> !Modifier.isStatic(field.getModifiers()) && !field.isSynthetic())
            .filter(Access::tryOpen)
            .map(OfField::new)
            .toList();
    Set<String> own = fields.stream().map(each -> each.field.getName()).collect(Collectors.toSet());
    return new Shape(fields, names.isComputedBy(type, own));
  }
}
