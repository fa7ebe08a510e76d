package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import io.github.mybatisidempotent.internal.sql.Names;
import io.github.mybatisidempotent.internal.sql.Statements;
import io.github.mybatisidempotent.internal.sql.Syntax;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What one database allows when the rows of many calls are folded into one statement. */
public final class BulkDialect {
  /** A unique index does not reach into a table that inherits, and a policy may read any row. */
  private static final String TIES =
      """
      SELECT 1 FROM pg_class c WHERE (c.relrowsecurity OR (c.relhassubclass AND c.relkind = 'r')
        OR EXISTS (SELECT 1 FROM pg_constraint x WHERE x.conrelid = c.oid AND x.contype = 'x'))
      AND c.oid = to_regclass(""";

  private static final Pattern UPSERT =
      Pattern.compile("(?i)\\bON\\s+DUPLICATE\\s+KEY\\s+UPDATE\\b");

  /** Well under the 65,535 parameters of the servers' protocols, and pgjdbc's older 32,767. */
  public static final int MAX_VALUES = 30_000;

  private static final int MAX_ROWS = 1000;

  /** A quarter of the smallest default packet limit. */
  private static final int MAX_BYTES = 1 << 20;

  /** What a value other than text or bytes is taken to add to a statement's size. */
  private static final int SMALL_VALUE_BYTES = 48;

  private final Syntax syntax;
  private final ServerVersion version;

  BulkDialect(Syntax syntax, ServerVersion version) {
    this.version = version;
    this.syntax = syntax;
  }

  public static boolean fitsOneStatement(int rows, int valuesInRow, long bytes) {
    return rows <= MAX_ROWS && rows * valuesInRow <= MAX_VALUES && bytes <= MAX_BYTES;
  }

  /** At most what a value takes on the wire. */
  public static long bytesOf(@Nullable Object value) {
    return SMALL_VALUE_BYTES
        + (value instanceof String text
            ? 3L * text.length()
            : value instanceof byte[] binary ? 2L * binary.length : 0);
  }

  /**
   * Whether a foreign key refers to one of the columns, or to one that may be computed from them,
   * and is checked only after a statement's last row.
   */
  public boolean checksReferencesLate(TableShape shape, List<String> columns, Connection connection)
      throws SQLException {
    if (insertsRowsLoosely()) {
      return false;
    }
    try (ResultSet keys = connection.getMetaData().getExportedKeys(null, null, shape.name())) {
      while (keys.next()) {
        String name = keys.getString("PKCOLUMN_NAME");
        if (columns.contains(name)
            || shape.columns().stream().anyMatch(c -> c.generated() && c.name().equals(name))) {
          return true;
        }
      }
      return false;
    }
  }

  /** H2 runs in this process, where a batch of updates costs no round trips. */
  public boolean foldsChanges() {
    return syntax != Syntax.H2;
  }

  /**
   * Whether rows can be joined with a VALUES list. On MySQL its text has a collation of its own,
   * and before 8.0.32 a list that is prepared on the server loses digits, matches nothing or
   * crashes it.
   */
  public boolean joinsValues(boolean comparesText) {
    return syntax == Syntax.POSTGRESQL
        || (syntax == Syntax.MYSQL && !comparesText && version.isAtLeast(8, 0, 32));
  }

  /**
   * Whether the driver sends a batch of this statement in another protocol than one row. MariaDB's
   * does for inserts, and the server then converts times and floating numbers by other rules.
   */
  public boolean convertsInBatches(String sql) {
    return syntax == Syntax.MARIADB
        && List.of("INSERT", "REPLACE").contains(Statements.verb(sql, syntax))
        && !UPSERT.matcher(sql).find();
  }

  /** Whether an UPDATE may fail for a value that does not fit, although it matches no row. */
  public boolean checksUnusedValues() {
    return syntax == Syntax.POSTGRESQL;
  }

  /** Whether the catalog shows this user the table's triggers, so that none means none. */
  public boolean showsTriggers(String table, Connection connection) throws SQLException {
    if (!syntax.isMySqlFamily()) {
      return true;
    }
    List<String> parts = Names.parts(table, syntax);
    return MySqlGrants.hasTrigger(
        parts.size() > 1 ? parts.get(0) : null,
        parts.get(parts.size() - 1),
        connection::prepareStatement);
  }

  /**
   * Whether a multi-row INSERT treats its rows unlike single ones: it may store a zero for a NULL,
   * reserves ids for all of them, and reports only the first. Elsewhere it checks foreign keys
   * late.
   */
  public boolean insertsRowsLoosely() {
    return syntax.isMySqlFamily();
  }

  /** The distance between the ids of a loose multi-row INSERT. */
  public long idStep(Jdbc.Preparer preparer) throws SQLException {
    return new Jdbc(preparer)
        .sql("SELECT @@auto_increment_increment")
        .query(row -> row.getLong(1))
        .get(0);
  }

  /** Whether a constraint of the table, or one that refers to it, is checked only at the commit. */
  public boolean defersChecks(String table, Connection connection) throws SQLException {
    return syntax == Syntax.POSTGRESQL
        && new Jdbc(connection::prepareStatement)
            .sql("SELECT 1 FROM pg_constraint WHERE condeferred AND to_regclass(")
            .value(table)
            .sql(") IN (conrelid, confrelid)")
            .exists();
  }

  /**
   * Whether a statement's time-out ends its wait for a lock. If not, use {@link #swapLockTimeout}.
   */
  public boolean timesOutLockWaits() {
    return syntax != Syntax.H2;
  }

  /** Sets the lock time-out of an H2 session, and returns the one that it had. */
  public int swapLockTimeout(int millis, Connection connection) throws SQLException {
    int before =
        new Jdbc(connection::prepareStatement)
            .sql("SELECT LOCK_TIMEOUT()")
            .query(row -> row.getInt(1))
            .get(0);
    new Jdbc(connection::prepareStatement).sql("SET LOCK_TIMEOUT ").value(millis).update();
    return before;
  }

  /** What the table asks of each state of a row, or null if that cannot be read. */
  public @Nullable RowRules rowRules(String table, Connection connection) throws SQLException {
    return RowRules.read(table, syntax, connection::prepareStatement);
  }

  /** Whether inheritance, row security or an exclusion constraint lets one row affect another. */
  public boolean tiesRows(String table, Connection connection) throws SQLException {
    return syntax == Syntax.POSTGRESQL
        && new Jdbc(connection::prepareStatement).sql(TIES).value(table).sql(")").exists();
  }

  /**
   * Whether a foreign key of the table itself refers to it. A namesake in another schema counts.
   *
   * @param orCascades also count any foreign key that acts on a DELETE
   */
  public boolean tiesRowsByForeignKey(
      TableShape shape, String table, Connection connection, boolean orCascades)
      throws SQLException {
    if (!syntax.isMySqlFamily()) {
      return hasTyingKey(shape, null, connection, orCascades);
    }
    List<String> parts = Names.parts(table, syntax);
    String database = parts.size() > 1 ? parts.get(0) : connection.getCatalog();
    return CatalogRead.withoutSnapshot(
        connection, () -> hasTyingKey(shape, database, connection, orCascades));
  }

  private static boolean hasTyingKey(
      TableShape shape, @Nullable String database, Connection connection, boolean orCascades)
      throws SQLException {
    try (ResultSet keys =
        connection.getMetaData().getExportedKeys(database, database, shape.name())) {
      while (keys.next()) {
        int rule = keys.getInt("DELETE_RULE");
        boolean acts =
            rule != DatabaseMetaData.importedKeyRestrict
                && rule != DatabaseMetaData.importedKeyNoAction;
        if (shape.name().equalsIgnoreCase(keys.getString("FKTABLE_NAME")) || (orCascades && acts)) {
          return true;
        }
      }
      return false;
    }
  }
}
