package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.mybatis.StatementIds;
import io.github.mybatisidempotent.internal.sql.TableName;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.SQLException;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.ibatis.mapping.MappedStatement;

/**
 * The tables that are not guarded and may yet have their versions checked: one with a guarded
 * table's name in another schema, or one with a version column, to which another plugin may lead a
 * guarded name. It may as well be an archive, which is left alone. Only the calls can tell, so the
 * later of an unraised update and a version check is refused. Its refusals lack the statement's
 * name. Thread-safe.
 */
final class Namesakes {
  private static final int MAX_NAMES = 65_536;

  /** Those that were updated without a raise, each with one statement that did so. */
  private final Map<TableName, String> updated = new ConcurrentHashMap<>();

  /** Those whose version was checked. */
  private final Set<String> checked = ConcurrentHashMap.newKeySet();

  private final AtomicInteger changes = new AtomicInteger();

  /** Changes whenever {@link #beforeCheck} may refuse more. */
  int changes() {
    return changes.get();
  }

  /** Takes such a table, whose rows are about to be updated without a raise. */
  void beforeUpdate(TableName written, MappedStatement statement, SessionConnection connection)
      throws SQLException {
    if (checked.contains(key(written, connection))) {
      throw refusal("It updates", written);
    }
    if (!updated.containsKey(written) && updated.size() >= MAX_NAMES) {
      throw new InvalidGuardException(
          "It updates "
              + written
              + ", and over "
              + MAX_NAMES
              + " tables that are not guarded have been updated without raising their version, which is too many to follow."
              + " Nothing was written. Declare a pattern in versionedTables, or mark the statement @VersionIgnored.");
    }
    if (updated.putIfAbsent(written, StatementIds.nameOf(statement.getId())) == null) {
      changes.incrementAndGet();
    }
  }

  /**
   * Takes a table whose version is about to be checked.
   *
   * @return whether it passes at all later calls on the same database, until the next change
   */
  boolean beforeCheck(TableName table, MappedStatement statement, SessionConnection connection)
      throws SQLException {
    if (checked.size() >= MAX_NAMES) {
      checked.clear();
    }
    checked.add(key(table, connection));
    boolean lasting = true;
    for (Map.Entry<TableName, String> other : updated.entrySet()) {
      if (table.mayBe(other.getKey())) {
        if (connection.isSameTable(table, other.getKey(), statement)) {
          throw refusal(other.getValue() + " has updated", other.getKey());
        }
        lasting = !connection.hasSearchPath();
      }
    }
    return lasting;
  }

  /** PostgreSQL's driver does not know the current schema. */
  private static String key(TableName table, SessionConnection connection) throws SQLException {
    return (table.schema().orElse(connection.database().schema) + "." + table.bare())
        .toLowerCase(Locale.ROOT);
  }

  private static InvalidGuardException refusal(String writer, TableName written) {
    return new InvalidGuardException(
        writer
            + " "
            + written
            + " without raising its version. That version is checked too, "
            + (written.schema().isPresent()
                ? "on connections in that schema"
                : "where another plugin replaces a guarded table's name")
            + ". Nothing was written. Declare "
            + written
            + (written.schema().isPresent() ? " or *." + written.spelling() : " or a pattern")
            + " in versionedTables.");
  }
}
