package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.internal.dedup.Jdbc;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.sql.Names;
import io.github.mybatisidempotent.internal.sql.Syntax;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;

/** What, besides triggers and unique indexes, lets one row of a table affect another. */
final class Ties {
  /** A unique index does not reach into a table that inherits, and a policy may read any row. */
  private static final String POSTGRESQL =
      """
      SELECT 1 FROM pg_class c WHERE (c.relrowsecurity OR (c.relhassubclass AND c.relkind = 'r')
        OR EXISTS (SELECT 1 FROM pg_constraint x WHERE x.conrelid = c.oid AND x.contype = 'x'))
      AND c.oid = to_regclass(""";

  private Ties() {}

  /** Inheritance, row security or an exclusion constraint. */
  static boolean ofPostgreSql(TableShape shape, String table, Connection connection)
      throws SQLException {
    return shape.syntax() == Syntax.POSTGRESQL
        && !new Jdbc(connection::prepareStatement)
            .sql(POSTGRESQL)
            .value(table)
            .sql(")")
            .query(row -> true)
            .isEmpty();
  }

  /**
   * Whether a foreign key of the table itself refers to it. A namesake in another schema counts.
   *
   * @param orCascades also count any foreign key that acts on a DELETE
   */
  static boolean byForeignKey(
      TableShape shape, String table, Connection connection, boolean orCascades)
      throws SQLException {
    String database = null;
    if (shape.syntax().isMySqlFamily()) {
      List<String> parts = Names.parts(table, shape.syntax());
      database = parts.size() > 1 ? parts.get(0) : connection.getCatalog();
    }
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
