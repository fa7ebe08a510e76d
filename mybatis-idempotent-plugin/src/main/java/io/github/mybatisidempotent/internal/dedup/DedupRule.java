package io.github.mybatisidempotent.internal.dedup;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.internal.mapper.AssignedIds;
import io.github.mybatisidempotent.internal.mapper.KeyProperties;
import io.github.mybatisidempotent.internal.mapper.MethodCheck;
import io.github.mybatisidempotent.internal.mapper.Property;
import io.github.mybatisidempotent.internal.mapper.PropertyPath;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.ParameterMapping;
import org.apache.ibatis.mapping.SqlCommandType;
import org.jspecify.annotations.Nullable;

/** What {@code @DedupInsert} asks of one method. Thread-safe. */
public final class DedupRule {

  private static final String NOTHING_TO_REPLAY =
      "REPLAY has nothing to replay, since the statement has no keyProperty. Name one, or use SKIP.";

  public final OnDuplicate onDuplicate;
  private final String scope;
  private final List<PropertyPath> key;
  private final List<PropertyPath> fingerprint;
  private final @Nullable PropertyPath shardBy;
  private final Function<String, PropertyPath> paths;
  private final Map<String, PropertyPath> keyProperties = new ConcurrentHashMap<>();
  private final long ttlMicros;
  private final KeyTypes types;

  /** The parts of the key whose type was known, and so checked, when the method was planned. */
  private final Set<Integer> declaredParts = new HashSet<>();

  private final String name;
  private final AssignedIds assignedIds;

  /** The paths of the fingerprint that a map may leave out, because the SQL names them too. */
  private final Set<String> optional = ConcurrentHashMap.newKeySet();

  public DedupRule(DedupInsert annotation, MethodCheck check, KeyTypes types) {
    this.types = types;
    name = check.name;
    assignedIds = new AssignedIds(check.configuration);
    onDuplicate = annotation.onDuplicate();
    scope = annotation.scope();
    String[] parts = annotation.key();
    key =
        IntStream.range(0, parts.length)
            .mapToObj(
                i ->
                    check.path(
                        parts[i],
                        type -> {
                          checkPartType(type);
                          types.declare(scope, parts.length, i, type, name);
                          if (!Modifier.isAbstract(type.getModifiers())) {
                            declaredParts.add(i);
                          }
                        }))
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
    if (onDuplicate == OnDuplicate.REPLAY
        && statement != null
        && statement.getSqlCommandType() != SqlCommandType.SELECT
        && KeyProperties.of(statement).isEmpty()
        && !assignedIds.arePossible(statement)) {
      check.mistake(NOTHING_TO_REPLAY);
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

  /**
   * Reads a call's key.
   *
   * @param version where the arguments hold a version that a success raises, if they do
   */
  public Key key(
      MappedStatement statement,
      @Nullable Object parameter,
      @Nullable PropertyPath version,
      Set<String> startingVersions) {
    List<@Nullable Object> payload = read(fingerprint, parameter);
    for (int i = 0; i < payload.size(); i++) {
      if (payload.get(i) == null) {
        requireMeant(fingerprint.get(i), statement, parameter);
      }
    }
    Key encoded = Key.of(scope, read(key, parameter)).withTtl(ttlMicros).withFingerprint(payload);
    if (declaredParts.size() < key.size()) {
      types.check(encoded, name);
    }
    if (payload.stream()
        .anyMatch(
            value ->
                value != null
                    && (value instanceof Collection || !PropertyPath.isValue(value.getClass())))) {
      List<Payload.Before> changes = changesOfAnEarlierCall(statement, parameter, version);
      List<byte[]> first = new ArrayList<>();
      if (!changes.isEmpty() || !startingVersions.isEmpty()) {
        first.add(KeyEncoding.fingerprint(payload, new Payload(changes, Set.of())));
      }
      if (!startingVersions.isEmpty()) {
        first.add(KeyEncoding.fingerprint(payload, new Payload(changes, startingVersions)));
      }
      encoded = encoded.withFirstFingerprints(first);
    }
    return shardBy == null ? encoded : encoded.withShard(shardBy.read(parameter));
  }

  /**
   * A zero that a plugin or the database replaces was no value, and all requests would share it.
   */
  public void requireNotFilledIn(Key passed, @Nullable Object parameter) {
    for (int i = 0; i < key.size(); i++) {
      if (isZero(passed.parts().get(i))
          && key.get(i).locateIfThere(parameter) != null
          && !isZero(key.get(i).read(parameter))) {
        throw new InvalidGuardException(
            name
                + ": The key's '"
                + key.get(i).text
                + "' was 0 when the method was called, and was filled in later, so it cannot tell one request from another. Set it before the call.");
      }
    }
  }

  /** Returns the key as other plugins have left the arguments, or null if it is the same. */
  public @Nullable Key asChanged(Key passed, @Nullable Object parameter) {
    try {
      List<@Nullable Object> parts = read(key, parameter);
      if (parts.equals(passed.parts())) {
        return null;
      }
      Key changed = Key.of(scope, parts).withTtl(ttlMicros);
      return shardBy == null ? changed : changed.withShard(shardBy.read(parameter));
    } catch (InvalidGuardException neverStored) {
      return null;
    }
  }

  private static boolean isZero(@Nullable Object value) {
    return value instanceof Number number && number.doubleValue() == 0;
  }

  /** A map gives null for any name, so a slip in the path would make all payloads equal. */
  private void requireMeant(
      PropertyPath path, MappedStatement statement, @Nullable Object parameter) {
    if (optional.contains(path.text) || !path.isMissingFromMap(parameter)) {
      return;
    }
    Pattern word = Pattern.compile("(?<!\\w)" + Pattern.quote(path.lastName()) + "(?!\\w)");
    Stream<String> bound =
        statement.getBoundSql(parameter).getParameterMappings().stream()
            .map(ParameterMapping::getProperty);
    if (Stream.concat(
            bound,
            MyBatisInternals.texts(
                statement
                    .getConfiguration()
                    .getMappedStatement(statement.getId(), false)
                    .getSqlSource()))
        .noneMatch(text -> word.matcher(text).find())) {
      throw new InvalidGuardException(
          "The fingerprint's '"
              + path.text
              + "' is neither in the map nor in the SQL. Correct the annotation, or put it in the map, as null if it has no value.");
    }
    optional.add(path.text);
  }

  /** A resend of the very same objects finds the first call's generated key and version in them. */
  private List<Payload.Before> changesOfAnEarlierCall(
      MappedStatement statement, @Nullable Object parameter, @Nullable PropertyPath version) {
    List<Payload.Before> changes = new ArrayList<>();
    for (String text : generated(statement, parameter)) {
      PropertyPath path = keyProperties.computeIfAbsent(text, paths);
      PropertyPath.Slot slot = path.locateIfThere(parameter);
      if (slot != null && slot.get() != null && !isZero(slot.get())) {
        changes.add(new Payload.Before(slot.holder(), path.lastName(), null));
      }
    }
    PropertyPath.Slot slot = version == null ? null : version.locate(parameter);
    if (version != null && slot != null && slot.get() instanceof Number raised) {
      changes.add(new Payload.Before(slot.holder(), version.lastName(), raised.longValue() - 1));
    }
    return changes;
  }

  private List<String> generated(MappedStatement statement, @Nullable Object parameter) {
    List<String> named = KeyProperties.of(statement);
    return named.isEmpty() ? assignedIds.property(statement, parameter) : named;
  }

  /** Where the statement puts generated keys, if they are to be replayed. */
  public List<PropertyPath.Slot> replaySlots(
      MappedStatement statement, @Nullable Object parameter) {
    if (onDuplicate != OnDuplicate.REPLAY) {
      return List.of();
    }
    List<PropertyPath.Slot> slots = new ArrayList<>();
    for (String text : generated(statement, parameter)) {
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
    if (slots.isEmpty()) {
      throw new InvalidGuardException(NOTHING_TO_REPLAY);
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
