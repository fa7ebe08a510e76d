package io.github.mybatisidempotent.internal.dedup;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.internal.mapper.KeyProperties;
import io.github.mybatisidempotent.internal.mapper.MethodCheck;
import io.github.mybatisidempotent.internal.mapper.Property;
import io.github.mybatisidempotent.internal.mapper.PropertyPath;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlCommandType;
import org.jspecify.annotations.Nullable;

/** What {@code @DedupInsert} asks of one method. Thread-safe. */
public final class DedupRule {

  public final OnDuplicate onDuplicate;
  private final String scope;
  private final List<PropertyPath> key;
  private final List<PropertyPath> fingerprint;
  private final @Nullable PropertyPath shardBy;
  private final Function<String, PropertyPath> paths;
  private final Map<String, PropertyPath> keyProperties = new ConcurrentHashMap<>();
  private final long ttlMicros;

  public DedupRule(DedupInsert annotation, MethodCheck check) {
    onDuplicate = annotation.onDuplicate();
    scope = annotation.scope();
    key =
        Stream.of(annotation.key())
            .map(path -> check.path(path, DedupRule::checkPartType))
            .toList();
    fingerprint =
        Stream.of(annotation.fingerprint()).map(path -> check.path(path, type -> {})).toList();
    shardBy = annotation.shardBy().isBlank() ? null : check.path(annotation.shardBy(), type -> {});
    paths = check::path;
    ttlMicros =
        Key.ttlMicros(
            Duration.ofNanos(annotation.ttlUnit().toNanos(Math.max(0, annotation.ttl()))));
    check.verify(() -> Key.encodeScope(scope));
    if (annotation.ttl() < 0) {
      check.mistake("The ttl is negative. Use 0 for keys that never expire.");
    }
    if (key.isEmpty()) {
      check.mistake("The key is empty. Name the values that identify a request.");
    }
    MappedStatement statement = check.statement();
    if (statement != null && statement.getSqlCommandType() == SqlCommandType.SELECT) {
      boolean needsARow =
          check.overloads.stream()
              .map(overload -> overload.method.getReturnType())
              .anyMatch(type -> type.isPrimitive() && type != void.class);
      if (onDuplicate == OnDuplicate.REPLAY || (onDuplicate == OnDuplicate.SKIP && needsARow)) {
        check.mistake(
            "It is a select, and a duplicate has no row to return. Use THROW, a return type that can be null with SKIP, or an insert with keyProperty.");
      }
    }
    if (onDuplicate == OnDuplicate.UPDATE) {
      check.mistake("OnDuplicate.UPDATE is for @UniqueInsert. Use THROW, SKIP or REPLAY.");
    }
  }

  /** Catches the usual slip, a bean named as the key. Only a call can judge other types. */
  private static void checkPartType(Class<?> type) {
    if (!PropertyPath.isValue(type)
        && !Modifier.isAbstract(type.getModifiers())
        && !CharSequence.class.isAssignableFrom(type)) {
      throw new InvalidGuardException(
          "The key holds a "
              + type.getName()
              + ", which has no stable form. Name its properties one by one.");
    }
  }

  public Key key(@Nullable Object parameter) {
    Key encoded =
        Key.of(scope, read(key, parameter))
            .withTtl(ttlMicros)
            .withFingerprint(read(fingerprint, parameter));
    return shardBy == null ? encoded : encoded.withShard(shardBy.read(parameter));
  }

  /** Where the statement puts generated keys, if they are to be replayed. */
  public List<PropertyPath.Slot> replaySlots(
      MappedStatement statement, @Nullable Object parameter) {
    if (onDuplicate != OnDuplicate.REPLAY) {
      return List.of();
    }
    List<PropertyPath.Slot> slots = new ArrayList<>();
    for (String text : KeyProperties.of(statement)) {
      PropertyPath.Slot slot = keyProperties.computeIfAbsent(text, paths).locate(parameter);
      if (slot == null || slot.property() == null) {
        throw new InvalidGuardException(
            "REPLAY has nowhere to put the keyProperty '"
                + text
                + "'. Pass an object that has it.");
      }
      if (slot.property().type() != Object.class) {
        GeneratedValues.checkType(slot.property().type());
      }
      slots.add(slot);
    }
    return slots;
  }

  /** Returns false if the first call stored no generated key, because it was not a REPLAY. */
  public static boolean replay(List<@Nullable Object> values, List<PropertyPath.Slot> slots) {
    if (values.size() < slots.size()) {
      return false;
    }
    for (int i = 0; i < slots.size(); i++) {
      Property property = requireNonNull(slots.get(i).property());
      Object value = values.get(i);
      if (value != null) {
        property.set(slots.get(i).holder(), GeneratedValues.convert(value, property.type()));
      }
    }
    return true;
  }

  private static List<@Nullable Object> read(List<PropertyPath> paths, @Nullable Object parameter) {
    List<@Nullable Object> values = new ArrayList<>(paths.size());
    for (PropertyPath path : paths) {
      values.add(path.read(parameter));
    }
    return values;
  }
}
