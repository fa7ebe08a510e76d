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
 * The tables that have a guarded one's name in another schema. Such a table may be an archive,
 * which is left alone, or be guarded on the connections whose schema it is in. Only the calls can
 * tell, so the later of an unraised update and a version check is refused. Its refusals lack the
 * statement's name. Thread-safe.
 */
final class Namesakes {
  private static final int MAX_NAMES = 4096;

  /** Those that were updated without a raise, each with one statement that did so. */
  private final Map<TableName, String> updated = new ConcurrentHashMap<>();

  /** Those whose version was checked, where the driver knows the current schema. */
  private final Set<String> checked = ConcurrentHashMap.newKeySet();

  private final AtomicInteger changes = new AtomicInteger();

  /** Changes whenever {@link #beforeCheck} may refuse more. */
  int changes() {
    return changes.get();
  }

  /** Takes a name with a schema, whose rows are about to be updated without a raise. */
  void beforeUpdate(TableName written, MappedStatement statement) {
    if (checked.contains(key(written.schema().orElseThrow(), written))) {
      throw refusal("It updates", written);
    }
    if (!updated.containsKey(written) && updated.size() >= MAX_NAMES) {
      throw new InvalidGuardException(
          "It updates "
              + written
              + ", and tables that are named like guarded ones have been updated in over "
              + MAX_NAMES
              + " schemas, which is too many to follow. Nothing was written. Declare *."
              + written.spelling()
              + " in versionedTables, or mark the statement @VersionIgnored.");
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
    String schema = table.schema().orElse(connection.database().schema);
    if (schema != null) {
      if (checked.size() >= MAX_NAMES) {
        checked.clear();
      }
      checked.add(key(schema, table));
    }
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

  private static String key(String schema, TableName table) {
    return schema.toLowerCase(Locale.ROOT) + "." + table.bare();
  }

  private static InvalidGuardException refusal(String writer, TableName written) {
    return new InvalidGuardException(
        writer
            + " rows of "
            + written
            + " from a connection in another schema, without raising their version, and that version is checked"
            + " on connections in its own. Nothing was written. Declare "
            + written
            + " or *."
            + written.spelling()
            + " in versionedTables.");
  }
}
