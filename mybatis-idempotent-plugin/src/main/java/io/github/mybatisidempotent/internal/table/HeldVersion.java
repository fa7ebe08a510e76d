package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.mybatis.Variables;
import io.github.mybatisidempotent.internal.sql.Fragment;
import io.github.mybatisidempotent.internal.sql.TableWrite;
import io.github.mybatisidempotent.internal.sql.TableWrite.Value;
import io.github.mybatisidempotent.internal.version.VersionRule;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where the arguments of an UPDATE or a DELETE hold the version of the row that it writes. They do
 * if the object with the version also gives the row's key, or if the SQL binds the version.
 *
 * @param column as a version annotation would name it
 * @param path null if only the rendered SQL has the value
 * @param placeholder where the SQL binds it, if the path is null
 * @param mayBeAnotherRows whether the object may be another row's, and so must not be raised
 */
public record HeldVersion(
    GuardedTable table,
    String column,
    Kind kind,
    @Nullable String path,
    int placeholder,
    boolean mayBeAnotherRows) {
  /** How the version is held. */
  public enum Kind {
    ONE,
    /** Each element of a collection has its own. */
    MANY,
    /** An entity with no key has the version that its class starts with. */
    MAY_BE_FRESH,
    /** SET alone binds it, and nothing shows that the caller has not added 1. */
    MAY_BE_NEXT
  }

  static @Nullable HeldVersion find(
      TableWrite write,
      Guard guard,
      Arguments arguments,
      Findings findings,
      List<GuardedTable> guarded) {
    Search search =
        new Search(
            write,
            guard,
            arguments,
            new KeyOwners(write, guard, arguments, findings, guarded),
            findings.entities);
    HeldVersion held = search.run();
    return held != null
            && held.kind == Kind.ONE
            && held.path != null
            && search.rowOf(Arguments.holderOf(held.path)).isInDoubt()
        ? held.leavingTheObject()
        : held;
  }

  private HeldVersion leavingTheObject() {
    return new HeldVersion(table, column, kind, path, placeholder, true);
  }

  private record Search(
      TableWrite write, Guard guard, Arguments arguments, KeyOwners owners, Entities entities) {
    private static final String OF_FLEX = "_flex";
    private static final String OF_WRAPPER = "paramNameValuePairs.";
    private static final Pattern NAMED_NEXT =
        Pattern.compile("(.*\\.)?(new|next)([A-Z_][^.]*)?|.*(New|Next)");

    @Nullable HeldVersion run() {
      Value checked = boundVersion(write.compared());
      Value assigned = boundVersion(write.assigned());
      // A check by hand knows best which value was read, but a library's has only a copy.
      if (checked != null
          && !isCopy(pathOf(checked))
          && !pathOf(checked).startsWith(Arguments.FILTER)) {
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
        return isCopy(pathOf(assigned)) && held.path != null ? held : unlessNext(held, assigned);
      }
      Arguments.Saved saved = arguments.saved(write, guard.table(), Guard.Key.primaryOf(keys));
      if (saved != null) {
        return held(saved.kind(), saved.version(), -1);
      }
      HeldVersion other = leftOut(false);
      other = other != null ? other : joinedElements(keys);
      return other != null ? other : besideItsKey();
    }

    OwnRow rowOf(String holder) {
      return new OwnRow(write, guard, arguments, entities, holder);
    }

    /** A version that a test has kept out of the SQL. {@code version != ''} does that to 0. */
    private @Nullable HeldVersion leftOut(boolean ofWhere) {
      for (Variables.Given given : arguments.leftOut(write, guard.table().column())) {
        String path = given.path();
        if (given.isCondition() == ofWhere
            && !isCopy(path)
            && !path.startsWith(Arguments.FILTER)
            && !path.startsWith(Variables.OF_LOOP)
            && !NAMED_NEXT.matcher(path).matches()
            && isMeantToBeChecked(path, ofWhere)) {
          return held(Kind.ONE, path, -1);
        }
      }
      return null;
    }

    private boolean isMeantToBeChecked(String path, boolean ofWhere) {
      String holder = Arguments.holderOf(path);
      Class<?> type = arguments.type(holder);
      if (type == null) {
        return false;
      }
      boolean there = arguments.has(holder, path.substring(holder.length()));
      if (arguments.areOfALibrarysStatement()) {
        return there && !ofWhere && giversToSet().anyMatch(holder::equals);
      }
      if (picksByKey()) {
        return there || Map.class.isAssignableFrom(type);
      }
      // With no key, an optional condition may be only a filter, unless its object is being saved.
      return there
          && write.verb() != TableWrite.Verb.DELETE
          && (!ofWhere || giversToSet().anyMatch(holder::equals) || !arguments.isNull(path));
    }

    /** SET saves an object of the table, and the key comes apart from it, as in a PUT request. */
    private @Nullable HeldVersion besideItsKey() {
      if (!(arguments instanceof CallArguments)
          || arguments.areOfALibrarysStatement()
          || !picksByKey()) {
        return null;
      }
      return write.assigned().stream()
          .filter(
              value -> {
                String path = pathOf(value);
                return ColumnNames.correspond(
                    value.column(), path.substring(Arguments.holderOf(path).length()));
              })
          .map(value -> Arguments.holderOf(pathOf(value)))
          .distinct()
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
          .map(holder -> owners.isOfTheTable(holder) ? of(holder) : of(holder).leavingTheObject())
          .orElse(null);
    }

    private Stream<String> giversToSet() {
      return write.assigned().stream()
          .filter(value -> value.value().placeholders() > 0)
          .map(value -> Arguments.holderOf(pathOf(value)))
          .distinct();
    }

    private boolean picksByKey() {
      return guard.keys(write, false).stream()
          .anyMatch(
              key ->
                  key.columns().stream()
                      .allMatch(
                          column -> ColumnNames.valuesOf(column, write.compared()).size() == 1));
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
      return assigned == null || isCopy(pathOf(assigned)) || mayBeNext(assigned)
          ? null
          : bound(assigned);
    }

    private HeldVersion unlessNext(HeldVersion held, Value assigned) {
      return held.kind == Kind.ONE && mayBeNext(assigned)
          ? held(Kind.MAY_BE_NEXT, held.path, held.placeholder)
          : held;
    }

    /** Whoever sets a version in a wrapper, or calls it new, has usually added 1. */
    private boolean mayBeNext(Value assigned) {
      String path = pathOf(assigned);
      return path.contains(OF_WRAPPER)
          || (path.startsWith(OF_FLEX)
              && arguments.areLooseValues(Guard.Key.primaryOf(guard.keys(write, false))))
          || NAMED_NEXT.matcher(path).matches();
    }

    /**
     * Whether a copy in WHERE is of the object's version. A caller may have raised that by hand.
     */
    private boolean isBehind(Value checked, HeldVersion own) {
      return own.kind == Kind.MANY
          || pathOf(checked).equals(VersionRule.PLUS_ORIGINAL)
          || (own.path != null && arguments.wasPassedAt(own.path, checked));
    }

    private @Nullable Value boundVersion(List<Value> values) {
      return values.stream()
          .filter(
              value ->
                  value.value().placeholders() <= 1
                      && guard.table().hasColumn(value.column())
                      && !pathOf(value).isEmpty())
          .findFirst()
          .orElse(null);
    }

    private HeldVersion bound(Value value) {
      String path = pathOf(value);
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

    /**
     * Whether a library has put the value there, so that no object of the caller's is behind it.
     */
    private static boolean isCopy(String path) {
      return path.equals(VersionRule.PLUS_ORIGINAL)
          || path.startsWith(OF_FLEX)
          || path.contains(OF_WRAPPER)
          || path.startsWith("parameters.")
          || path.startsWith(Variables.OF_LOOP + "criterion");
    }

    /** The object with a version that gives all of the key. */
    private @Nullable String giverOf(Guard.Key key, boolean byValue) {
      Set<String> givers = null;
      for (String column : key.columns()) {
        Set<String> holders = new LinkedHashSet<>();
        Set<String> tried = new HashSet<>();
        for (Value value : ColumnNames.valuesOf(column, write.compared())) {
          String own = pathOf(value).startsWith(Arguments.FILTER) ? "" : pathOf(value);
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
      return new HeldVersion(guard.table(), column, kind, path, placeholder, false);
    }

    private String pathOf(Value value) {
      Fragment given = value.value();
      return Objects.toString(
          given.placeholders() > 0
              ? arguments.path(given.first())
              : given.form() == Fragment.Form.LITERAL ? arguments.pathOfText(value) : null,
          "");
    }
  }
}
