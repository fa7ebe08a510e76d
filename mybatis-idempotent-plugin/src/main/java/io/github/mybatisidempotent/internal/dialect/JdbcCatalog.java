package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.dialect.TableShape.UniqueIndex;
import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import io.github.mybatisidempotent.internal.sql.Syntax;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;

/** Reads what JDBC tells of a table, on a database that we do not know. */
final class JdbcCatalog {
  private JdbcCatalog() {}

  static TableShape read(String table, Jdbc.Preparer preparer) throws SQLException {
    List<Column> columns = new ArrayList<>();
    List<String> key = new ArrayList<>();
    try (PreparedStatement select = preparer.prepare("SELECT * FROM " + table + " WHERE 1 = 0");
        ResultSet none = select.executeQuery()) {
      ResultSetMetaData result = none.getMetaData();
      for (int i = 1; i <= result.getColumnCount(); i++) {
        columns.add(column(result, i));
      }
      String name = Objects.toString(result.getTableName(1), "");
      String schema = Objects.toString(result.getSchemaName(1), "");
      if (!name.isEmpty()) {
        try (ResultSet parts =
            select
                .getConnection()
                .getMetaData()
                .getPrimaryKeys(null, schema.isEmpty() ? null : schema, name)) {
          while (parts.next()) {
            key.add(parts.getString("COLUMN_NAME"));
          }
        }
      }
    }
    List<UniqueIndex> indexes =
        key.isEmpty()
            ? List.of()
            : List.of(new UniqueIndex("PRIMARY", key, true, true, null, false, false));
    return new TableShape(Syntax.STANDARD, table, columns, indexes, Set.of());
  }

  private static Column column(ResultSetMetaData result, int i) throws SQLException {
    String type =
        switch (result.getColumnType(i)) {
          case Types.TINYINT -> "tinyint";
          case Types.SMALLINT -> "smallint";
          // Some keep 64 bits under this name, and all of them refuse what does not fit.
          case Types.INTEGER, Types.BIGINT -> "bigint";
          case Types.NUMERIC, Types.DECIMAL -> "numeric";
          case Types.CHAR, Types.VARCHAR, Types.NCHAR, Types.NVARCHAR -> "varchar";
          default -> String.valueOf(result.getColumnTypeName(i)).toLowerCase(Locale.ROOT);
        };
    return new Column(result.getColumnName(i), type, type, null, true, false, false, false);
  }
}
