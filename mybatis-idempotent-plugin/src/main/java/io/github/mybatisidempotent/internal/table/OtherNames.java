package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.OtherName;
import io.github.mybatisidempotent.internal.dialect.TableShape.Trait;
import io.github.mybatisidempotent.internal.sql.TableName;
import io.github.mybatisidempotent.internal.table.Passes.Reach;
import io.github.mybatisidempotent.internal.table.UnraisedWrites.Target;
import io.github.mybatisidempotent.internal.table.UnraisedWrites.Unforeseen;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.ibatis.mapping.MappedStatement;

/**
 * Refuses to rely on a version while a statement updates the same rows under a name that is not
 * guarded, as through a view or a partition. It serves one call, and its refusals lack the
 * statement's name.
 *
 * <p>A statement that names its table is held against the guarded call, so that its own calls need
 * no look at the catalog. Any other is refused at its own call.
 *
 * <p>A refusal rests on the call's own search path. A pass holds for all others too, unless names
 * in some schema could make one of them fail.
 */
final class OtherNames {
  private final List<TableName> guarded;
  private final Guards guards;
  private final Namesakes namesakes;
  private final MappedStatement statement;
  private final SessionConnection connection;

  OtherNames(
      Guards guards, Namesakes namesakes, MappedStatement statement, SessionConnection connection) {
    guarded = guards.names;
    this.guards = guards;
    this.namesakes = namesakes;
    this.statement = statement;
    this.connection = connection;
  }

  /**
   * Checks, for a guarded table, the statements that name their tables.
   *
   * @return whether this holds for all later calls on the same database
   */
  boolean requireNoneWritten(TableName table, UnraisedWrites writes) throws SQLException {
    return guards.withNoOtherWriter.require(
        table, statement, connection, () -> checkWriters(table, writes));
  }

  /** Checks what only a call has shown. */
  void requireUnshared(String sql, Unforeseen unforeseen) throws SQLException {
    for (Target target : unforeseen.targets()) {
      TableName written = target.table();
      if (target.isUpdated(statement, connection)) {
        guards.sharingNoRows.require(written, statement, connection, () -> checkWritten(written));
        if (unforeseen.changesSchema()) {
          checkInAnySchema(written, sql);
        }
      }
    }
    if (!unforeseen.opaque().isEmpty()) {
      checkOpaque(unforeseen.opaque());
    }
  }

  private Reach checkWriters(TableName table, UnraisedWrites writes) throws SQLException {
    Map<Target, String> others = writes.foreseenOrEarly(table);
    others.keySet().removeIf(other -> table.isSpelledAs(other.table()));
    if (others.isEmpty()) {
      return Reach.ALL;
    }
    List<OtherName> names =
        connection.otherNames(
            statement,
            table.toSql(connection.dialect().syntax()),
            schemas(others.keySet().stream().map(Target::table)));
    if (names == null) {
      return Reach.NONE;
    }
    List<OtherName> elsewhere = onAnySearchPath(table);
    // One table of that name shares its rows with no namesake.
    boolean unique = elsewhere.stream().map(OtherName::name).filter(table::mayBe).count() < 2;
    Reach reach = Reach.ALL;
    for (Map.Entry<Target, String> other : others.entrySet()) {
      TableName written = other.getKey().table();
      for (OtherName name : names) {
        if (name.name().mayBe(written)
            && guardsOf(written).noneMatch(name.name()::mayBe)
            && other.getKey().isUpdated(statement, connection)) {
          throw refusal(other.getValue(), written, "the guarded table " + table, name.sure());
        }
      }
      if (anyMayBe(elsewhere, written)
          && !(unique && table.mayBe(written))
          && !isGuardedOnEverySearchPath(written)) {
        reach = Reach.THIS_SEARCH_PATH;
      }
    }
    return reach;
  }

  private Reach checkWritten(TableName written) throws SQLException {
    if (isGuardedOnEverySearchPath(written)) {
      return Reach.ALL;
    }
    if (!isGuarded(written)) {
      List<OtherName> names =
          connection.otherNames(statement, written.toString(), schemas(guarded.stream()));
      if (names == null) {
        return Reach.NONE;
      }

      for (OtherName name : names) {
        TableName shared = name.name().isPattern() ? guarded.get(0) : name.name();
        if (name.name().isPattern() || isGuarded(shared)) {
          throw refusal("It", written, "the guarded table " + shared, name.sure());
        }
        if (!guards.of(shared, connection, statement).namesakes().isEmpty()) {
          namesakes.beforeUpdate(shared);
        }
      }
    }
    List<OtherName> elsewhere = onAnySearchPath(written);
    return guarded.stream().anyMatch(table -> anyMayBe(elsewhere, table))
        ? Reach.THIS_SEARCH_PATH
        : Reach.ALL;
  }

  private void checkInAnySchema(TableName written, String sql) throws SQLException {
    for (OtherName name : guards.linked.within(sql, statement, connection)) {
      if (name.name().mayBe(written) && guardsOf(written).noneMatch(name.name()::mayBe)) {
        throw refusal("It", written, "a guarded table", name.sure());
      }
    }
  }

  private void checkOpaque(String sql) throws SQLException {
    OtherName named = guards.linked.namedIn(sql, statement, connection).orElse(null);
    if (named != null) {
      throw named.sure()
          ? TableSql.opaque("a guarded table through " + named.name(), "Write a plain UPDATE.")
          : TableSql.opaque(
              "a guarded table through a view whose definition is hidden",
              "Grant SHOW VIEW, so that this can be checked.");
    }
  }

  private List<OtherName> onAnySearchPath(TableName table) throws SQLException {
    return connection.hasSearchPath()
        ? connection.otherNamesOfAny(statement, List.of(table), "")
        : List.of();
  }

  /** The names under which it is guarded on this very search path. */
  private Stream<TableName> guardsOf(TableName written) throws SQLException {
    return guards.find(written, connection, statement).guards().stream()
        .map(guard -> guard.table().name());
  }

  private boolean isGuarded(TableName written) throws SQLException {
    return guardsOf(written).findAny().isPresent();
  }

  private boolean isGuardedOnEverySearchPath(TableName written) throws SQLException {
    Guards.Found found = guards.of(written, connection, statement);
    return found.lasting()
        && found.guards().stream()
            .anyMatch(
                guard ->
                    guard.table().name().inSchemaOfEither(written) == null
                        || (written.schema().isEmpty()
                            && guard.shape() != null
                            && !guard.shape().is(Trait.HAS_NAMESAKES)));
  }

  private static boolean anyMayBe(List<OtherName> names, TableName table) {
    return names.stream().map(OtherName::name).anyMatch(table::mayBe);
  }

  private static Set<String> schemas(Stream<TableName> tables) {
    return tables.flatMap(table -> table.schema().stream()).collect(Collectors.toSet());
  }

  private static InvalidGuardException refusal(
      String writer, TableName written, String table, boolean sure) {
    return new InvalidGuardException(
        writer
            + " updates "
            + written
            + " without raising a version, and "
            + (sure
                ? "that is a view, a partition or another name for rows of"
                : "a view whose definition is hidden may lead from there to")
            + " "
            + table
            + ". Nothing was written. "
            + (sure ? "" : "Grant SHOW VIEW, so that this can be checked. ")
            + "If it changes those rows, declare "
            + written
            + " in versionedTables, or mark the statement @VersionBumped."
            + " If not, mark it @VersionIgnored, or list its id in versionIgnored.");
  }
}
