package io.github.mybatisidempotent.internal.table;

import static io.github.mybatisidempotent.internal.table.BoundPaths.isCopy;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.sql.TableWrite;
import io.github.mybatisidempotent.internal.sql.TableWrite.Value;
import io.github.mybatisidempotent.internal.table.HeldVersion.Kind;
import io.github.mybatisidempotent.internal.version.ObjectKey;
import io.github.mybatisidempotent.internal.version.VersionRule;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Looks for the version of a written row among the arguments, in the surest places first. */
record VersionSearch(
    TableWrite write, Guard guard, Arguments arguments, BoundPaths paths, KeyOwners owners) {
  static @Nullable HeldVersion find(
      TableWrite write,
      Guard guard,
      Arguments arguments,
      Findings findings,
      List<GuardedTable> guarded) {
    VersionSearch search =
        new VersionSearch(
            write,
            guard,
            arguments,
            new BoundPaths(write, arguments),
            new KeyOwners(write, guard, arguments, findings, guarded));
    HeldVersion held = search.run();
    if (held == null
        || held.kind() != Kind.ONE
        || held.path() == null
        || held.objectKey() != null) {
      return held;
    }
    String holder = Arguments.holderOf(held.path());
    return held.with(
        search.rowOf(holder).doubt(),
        arguments instanceof CallArguments
            ? new ReviewOfCalls(guard, held.column(), holder, findings)
            : new ReviewOfSignature(write, guard, arguments, holder, findings));
  }

  private @Nullable HeldVersion run() {
    Value checked = boundVersion(write.compared());
    Value assigned = boundVersion(write.assigned());
    // A check by hand knows best which value was read, but a library's has only a copy.
    if (checked != null
        && !isCopy(paths.of(checked))
        && !paths.of(checked).startsWith(Arguments.FILTER)) {
      return bound(checked);
    }
    HeldVersion omitted = checked == null ? leftOut(true) : null;
    if (omitted != null) {
      return omitted;
    }
    List<Guard.Key> keys = guard.keys(write, arguments instanceof CallArguments);
    HeldVersion own = ofObject(keys, assigned);
    if (checked != null) {
      return own != null && isBehind(checked, own) ? own : bound(checked);
    }
    if (own != null) {
      return own;
    }
    if (assigned != null) {
      HeldVersion held = bound(assigned);
      return isCopy(paths.of(assigned)) && held.path() != null ? held : unlessNext(held, assigned);
    }
    Arguments.Saved saved = arguments.saved(write, guard.table(), Guard.Key.primaryOf(keys));
    if (saved != null) {
      return held(saved.kind(), saved.version(), -1);
    }
    HeldVersion other = leftOut(false);
    other = other != null ? other : joinedElements(keys);
    return other != null ? other : besideItsKey();
  }

  private @Nullable HeldVersion leftOut(boolean ofWhere) {
    String path = new LeftOutVersion(write, guard, arguments, paths).find(ofWhere);
    return path == null ? null : held(Kind.ONE, path, -1);
  }

  /** SET saves an object of the table, and the key comes apart from it, as in a PUT request. */
  private @Nullable HeldVersion besideItsKey() {
    if (!(arguments instanceof CallArguments)
        || arguments.areOfALibrarysStatement()
        || !guard.isPickedByKey(write)) {
      return null;
    }
    return paths
        .holdersOfColumns()
        .filter(holder -> !holder.isEmpty() && !arguments.isElement(holder))
        .filter(holder -> arguments.hasVersion(holder, guard.table()))
        .filter(holder -> owners.mayBeOfTheTable(holder) && !rowOf(holder).isAnother())
        .reduce(
            (one, other) -> {
              throw new InvalidGuardException(
                  "It saves several objects of the declared table "
                      + guard.table().name()
                      + ", and any of them may have the row's version. Name that one with @VersionGuarded(property = ...).");
            })
        .map(
            holder ->
                owners.isOfTheTable(holder) ? of(holder) : of(holder).with(ObjectKey.UNKNOWN, null))
        .orElse(null);
  }

  private OwnRow rowOf(String holder) {
    return new OwnRow(write, guard, arguments, owners.findings().entities, holder);
  }

  private HeldVersion of(String holder) {
    return at(holder + arguments.versionProperty(holder, guard.table()));
  }

  /** The version of the object that gives the key, or else of the one that SET takes it from. */
  private @Nullable HeldVersion ofObject(List<Guard.Key> keys, @Nullable Value assigned) {
    for (boolean byValue : List.of(false, true)) {
      for (Guard.Key key : keys) {
        String holder = giverOf(key, byValue);
        if (holder != null) {
          return of(holder);
        }
      }
    }
    return assigned == null || isCopy(paths.of(assigned)) || mayBeNext(assigned)
        ? null
        : bound(assigned);
  }

  private HeldVersion unlessNext(HeldVersion held, Value assigned) {
    return held.kind() == Kind.ONE && mayBeNext(assigned)
        ? held(Kind.MAY_BE_NEXT, held.path(), held.placeholder())
        : held;
  }

  /** Whoever sets a version in a wrapper, or calls it new, has usually added 1. */
  private boolean mayBeNext(Value assigned) {
    String path = paths.of(assigned);
    return path.contains(BoundPaths.OF_WRAPPER)
        || (path.startsWith(BoundPaths.OF_FLEX)
            && arguments.areLooseValues(Guard.Key.primaryOf(guard.keys(write, false))))
        || BoundPaths.isNamedNext(path);
  }

  /** Whether a copy in WHERE is of the object's version. A caller may have raised that by hand. */
  private boolean isBehind(Value checked, HeldVersion own) {
    return own.kind() == Kind.MANY
        || paths.of(checked).equals(VersionRule.PLUS_ORIGINAL)
        || (own.path() != null && arguments.wasPassedAt(own.path(), checked));
  }

  private @Nullable Value boundVersion(List<Value> values) {
    return values.stream()
        .filter(
            value ->
                value.value().placeholders() <= 1
                    && guard.table().hasColumn(value.column())
                    && !paths.of(value).isEmpty())
        .findFirst()
        .orElse(null);
  }

  private HeldVersion bound(Value value) {
    String path = paths.of(value);
    String holder = Arguments.holderOf(path);
    if (arguments.isElement(holder) && arguments.hasVersion(holder, guard.table())) {
      return of(holder);
    }
    if (!isCopy(path)
        && !arguments.isElement(holder)
        && arguments.has(holder, path.substring(holder.length()))) {
      return at(path);
    }
    String own = arguments.pathByValue(write, guard.table(), value);
    return own == null ? held(Kind.ONE, null, value.value().first()) : at(own);
  }

  /** The object with a version that gives all of the key. */
  private @Nullable String giverOf(Guard.Key key, boolean byValue) {
    Set<String> givers = null;
    for (String column : key.columns()) {
      Set<String> holders = new LinkedHashSet<>();
      Set<String> tried = new HashSet<>();
      for (Value value : ColumnNames.valuesOf(column, write.compared())) {
        String own = paths.of(value).startsWith(Arguments.FILTER) ? "" : paths.of(value);
        String path =
            byValue && (own.isEmpty() || isCopy(own))
                ? arguments.pathByValue(write, guard.table(), value)
                : own;
        // The elements of a long list are alike.
        if (path != null && !path.isEmpty() && tried.add(path.replaceAll("\\d+", ""))) {
          Optional.ofNullable(owners.of(path, column, key)).ifPresent(holders::add);
        }
      }
      givers = givers == null ? holders : givers;
      givers.retainAll(holders);
    }
    return givers == null ? null : givers.stream().findFirst().orElse(null);
  }

  /** A list can also bring its keys as rows of a derived table, where no column names them. */
  private @Nullable HeldVersion joinedElements(List<Guard.Key> keys) {
    Set<Integer> named = new HashSet<>();
    Stream.concat(write.compared().stream(), write.assigned().stream())
        .filter(value -> value.value().placeholders() == 1)
        .forEach(value -> named.add(value.value().first()));
    Set<String> tried = new HashSet<>();
    int end = write.firstPlaceholder() + write.placeholders();
    for (int i = write.firstPlaceholder(); i < end; i++) {
      String path = named.contains(i) ? null : arguments.path(i);
      if (path == null
          || !tried.add(path.replaceAll("\\d+", ""))
          || !arguments.isElement(Arguments.holderOf(path))) {
        continue;
      }
      String holder = Arguments.holderOf(path);
      for (Guard.Key key : keys) {
        for (String column : key.columns()) {
          if (key.primary()
              && ColumnNames.correspond(column, path.substring(holder.length()))
              && holder.equals(owners.of(path, column, key))) {
            return of(holder);
          }
        }
      }
    }
    return null;
  }

  private HeldVersion at(String path) {
    return held(arguments.isElement(Arguments.holderOf(path)) ? Kind.MANY : Kind.ONE, path, -1);
  }

  private HeldVersion held(Kind kind, @Nullable String path, int placeholder) {
    String column = write.qualifier() + guard.table().column();
    return new HeldVersion(guard.table(), column, kind, path, placeholder, null, null);
  }
}
