package io.github.mybatisidempotent.internal.table;

import static java.util.Objects.requireNonNullElse;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.mybatis.StatementIds;
import io.github.mybatisidempotent.internal.sql.TableName;
import io.github.mybatisidempotent.internal.table.Passes.Reach;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/**
 * Judges a table that has a guarded one's name in another schema. It is an archive, which is left
 * alone, unless connections in that schema check its versions. It serves one call, and its refusals
 * lack the statement's name.
 *
 * <p>The update and the check may run in different processes, so each is judged by what it can see
 * alone. An update passes only from the schema that connections start in, and only if a statement
 * shows all of the name beforehand, or the other schema has none of the application's other tables.
 * A check in any other schema is refused if a statement shows its table.
 */
record Namesakes(
    Findings findings,
    Guards guards,
    UnraisedWrites unraised,
    MappedStatement statement,
    SessionConnection connection) {
  private static final int MAX_NAMES = 65_536;

  /**
   * What one configuration has done. Behind a router, connections start in several schemas, and
   * only this tells of the others. Thread-safe.
   */
  static final class Seen {
    /** Those that were updated without a raise, each with one statement that did so. */
    private final Map<TableName, String> updated = new ConcurrentHashMap<>();

    /** Those whose version is checked. */
    private final Set<String> checked = ConcurrentHashMap.newKeySet();

    private final AtomicInteger changes = new AtomicInteger();

    /** Changes whenever {@link Namesakes#beforeCheck} may refuse more. */
    int changes() {
      return changes.get();
    }
  }

  /** Takes such a table, whose rows are about to be updated without a raise. */
  void beforeUpdate(TableName written) throws SQLException {
    guards.archives.require(written, statement, connection, () -> requireArchive(written));
  }

  /**
   * Takes a table whose version is about to be checked.
   *
   * @return whether it passes at all later calls on the same database, until the next change
   */
  boolean beforeCheck(TableName table) throws SQLException {
    boolean lasting =
        guards.withNoWriterElsewhere.require(
            table, statement, connection, () -> requireNoWriterElsewhere(table));
    for (Map.Entry<TableName, String> other : findings.namesakes.updated.entrySet()) {
      if (table.mayBe(other.getKey())) {
        if (connection.isSameTable(table, other.getKey(), statement)) {
          throw refusal(
              other.getValue() + " has updated",
              other.getKey(),
              "this connection checks that version");
        }
        lasting &= !connection.hasSearchPath();
      }
    }
    return lasting;
  }

  private Reach requireArchive(TableName written) throws SQLException {
    Seen seen = findings.namesakes;
    if (seen.checked.contains(key(written))) {
      throw refusal("It updates", written, "connections in that schema check that version");
    }
    if (ownTable(written) == null
        || connection.schemasLeft(statement) != null
        || findings.anyUse
        || (unraised.namedWithASchema(written).stream().allMatch(name -> name.getKey().isPattern())
            && sharesAnotherName(written))) {
      throw refusal("It updates", written, "connections in that schema may check that version");
    }
    if (!seen.updated.containsKey(written) && seen.updated.size() >= MAX_NAMES) {
      throw refusal(
          "It updates", written, "over " + MAX_NAMES + " such tables are too many to follow");
    }
    if (seen.updated.putIfAbsent(written, StatementIds.nameOf(statement.getId())) == null) {
      seen.changes.incrementAndGet();
    }
    return connection.hasSearchPath() ? Reach.THIS_SEARCH_PATH : Reach.ALL;
  }

  private Reach requireNoWriterElsewhere(TableName table) throws SQLException {
    TableShape own = ownTable(table);
    if (own == null) {
      return table.schema().isPresent() ? Reach.ALL : Reach.NONE;
    }
    Seen seen = findings.namesakes;
    if (seen.checked.size() >= MAX_NAMES) {
      seen.checked.clear();
    }
    seen.checked.add(key(table));
    List<Map.Entry<TableName, String>> writers = unraised.namedWithASchema(table);
    // With no namesake, an update from elsewhere has no table of its own, and is refused.
    if (writers.isEmpty()
        || (connection.hasSearchPath()
            && !own.is(TableShape.Trait.HAS_NAMESAKES)
            && writers.stream().noneMatch(name -> name.getKey().isPattern()))) {
      return Reach.ALL;
    }
    if (!isGuardedWithItsSchema(table) && hasLeftANamesake(table)) {
      for (Map.Entry<TableName, String> writer : writers) {
        if (connection.isSameTable(writer.getKey(), table, statement)) {
          throw refusal(
              writer.getValue() + " may update",
              writer.getKey(),
              "this connection has moved to that schema and checks that version");
        }
      }
    }
    return connection.hasSearchPath() ? Reach.THIS_SEARCH_PATH : Reach.ALL;
  }

  /** Only a connection that has stayed with a table of that name may update others as archives. */
  private boolean hasLeftANamesake(TableName table) throws SQLException {
    for (String schema : requireNonNullElse(connection.schemasLeft(statement), List.<String>of())) {
      if (connection.tablesIn(statement, schema).contains(table.bare())) {
        return true;
      }
    }
    return false;
  }

  private boolean sharesAnotherName(TableName written) throws SQLException {
    if (!connection.dialect().listsTables()) {
      return true;
    }
    String current = currentSchema();
    Set<String> names = new HashSet<>(connection.tablesIn(statement, current));
    names.remove(written.bare());
    return connection.tablesIn(statement, written.schema().orElse(current)).stream()
        .anyMatch(names::contains);
  }

  private boolean isGuardedWithItsSchema(TableName table) throws SQLException {
    for (TableName guarded : guards.names) {
      if (guarded.hasSchema()
          && guarded.mayBe(table)
          && connection.isSameTable(guarded, table, statement)) {
        return true;
      }
    }
    return false;
  }

  /** The table that this connection finds under the name without its schema. */
  private @Nullable TableShape ownTable(TableName table) throws SQLException {
    if (table.schema().isPresent() && connection.dialect().isInNoSchema(connection.jdbc())) {
      return null;
    }
    return connection.verify(
        statement, table.bareSql(connection.dialect().syntax()), shape -> shape);
  }

  private String key(TableName table) throws SQLException {
    String schema = table.schema().isPresent() ? table.schema().get() : currentSchema();
    return (schema + "." + table.bare()).toLowerCase(Locale.ROOT);
  }

  private String currentSchema() throws SQLException {
    return String.valueOf(
        connection.hasSearchPath() ? connection.jdbc().getSchema() : connection.database().schema);
  }

  private static InvalidGuardException refusal(String writer, TableName written, String danger) {
    String anywhere = "*." + written.spelling() + (written.isPrefix() ? "*" : "");
    return new InvalidGuardException(
        writer
            + " "
            + written
            + " from another schema without raising its version, and "
            + danger
            + ". Nothing was written. Declare "
            + (written.isPattern() ? "the table with its schema" : written)
            + (written.spelling().isEmpty() ? "" : " or " + anywhere)
            + " in versionedTables. If it only writes a copy, such as an archive, mark it @VersionIgnored.");
  }
}
