package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.dialect.TableShape.Trait;
import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import io.github.mybatisidempotent.internal.sql.Syntax;
import java.sql.PreparedStatement;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Reads a table's definition on H2. */
final class H2Catalog {
  private static final String COLUMNS =
      """
      SELECT COLUMN_NAME, DATA_TYPE, DATA_TYPE_SQL(TABLE_SCHEMA, TABLE_NAME, 'TABLE', DTD_IDENTIFIER),
        NULLIF(COLLATION_NAME, 'OFF'), IS_NULLABLE = 'YES', COALESCE(COLUMN_DEFAULT, 'NULL') <> 'NULL',
        IS_GENERATED = 'ALWAYS', IS_IDENTITY = 'YES'
      FROM INFORMATION_SCHEMA.COLUMNS WHERE (TABLE_SCHEMA, TABLE_NAME) =""";

  private static final String INDEXES =
      """
      SELECT i.INDEX_NAME,
        ARRAY(SELECT c.COLUMN_NAME FROM INFORMATION_SCHEMA.INDEX_COLUMNS c WHERE c.IS_UNIQUE
          AND c.INDEX_SCHEMA = i.INDEX_SCHEMA AND c.INDEX_NAME = i.INDEX_NAME
          AND c.TABLE_NAME = i.TABLE_NAME ORDER BY c.ORDINAL_POSITION),
        i.INDEX_TYPE_NAME = 'PRIMARY KEY', TRUE, NULL, FALSE, %s
      FROM INFORMATION_SCHEMA.INDEXES i
      WHERE i.INDEX_TYPE_NAME IN ('PRIMARY KEY', 'UNIQUE INDEX') AND (i.TABLE_SCHEMA, i.TABLE_NAME) =""";

  /** H2 1.4 has no column for the bare type, which is the start of the column's definition. */
  private static final String COLUMNS_1_4 =
      """
      SELECT COLUMN_NAME,
        CASE TYPE_NAME WHEN 'VARCHAR' THEN 'CHARACTER VARYING' WHEN 'CHAR' THEN 'CHARACTER'
          WHEN 'CLOB' THEN 'CHARACTER LARGE OBJECT' WHEN 'VARBINARY' THEN 'BINARY VARYING'
          WHEN 'BLOB' THEN 'BINARY LARGE OBJECT' WHEN 'DECIMAL' THEN 'NUMERIC'
          WHEN 'DOUBLE' THEN 'DOUBLE PRECISION' ELSE TYPE_NAME END,
        REGEXP_REPLACE(COLUMN_TYPE, '(?s)^((?:[^'']|''[^'']*'')*?) (?:AS|DEFAULT|INVISIBLE|ON UPDATE|NOT NULL|NULL_TO_DEFAULT|SELECTIVITY|COMMENT|CHECK)\\b.*', '$1'),
        NULLIF(COLLATION_NAME, 'OFF'), IS_NULLABLE = 'YES',
        COALESCE(COLUMN_DEFAULT, 'NULL') <> 'NULL' AND SEQUENCE_NAME IS NULL AND NOT %1$s,
        %1$s, SEQUENCE_NAME IS NOT NULL
      FROM INFORMATION_SCHEMA.COLUMNS WHERE (TABLE_SCHEMA, TABLE_NAME) ="""
          .formatted("COALESCE(LOCATE(' AS ' || COLUMN_DEFAULT, COLUMN_TYPE) > 0, FALSE)");

  private static final String INDEXES_1_4 =
      """
      SELECT INDEX_NAME, ARRAY_AGG(COLUMN_NAME ORDER BY ORDINAL_POSITION), BOOL_OR(PRIMARY_KEY),
        TRUE, NULL, FALSE, FALSE
      FROM INFORMATION_SCHEMA.INDEXES WHERE NOT NON_UNIQUE AND (TABLE_SCHEMA, TABLE_NAME) =""";

  private static final String TRIGGERS_1_4 =
      "SELECT 1 FROM INFORMATION_SCHEMA.TRIGGERS WHERE (TABLE_SCHEMA, TABLE_NAME) =";

  private static final String TRIGGERS =
      "SELECT 1 FROM INFORMATION_SCHEMA.TRIGGERS WHERE (EVENT_OBJECT_SCHEMA, EVENT_OBJECT_TABLE) =";

  private static final String BASE_TABLE =
      "SELECT 1 FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_TYPE <> 'VIEW' AND (TABLE_SCHEMA, TABLE_NAME) =";

  private final Jdbc.Preparer preparer;
  private final String schema;
  private final String name;

  private H2Catalog(Jdbc.Preparer preparer, ResultSetMetaData table) throws SQLException {
    this.preparer = preparer;
    this.schema = table.getSchemaName(1);
    this.name = table.getTableName(1);
  }

  static TableShape read(String table, H2Version version, Jdbc.Preparer preparer)
      throws SQLException {
    // Preparing resolves the name by H2's own settings, and reads nothing.
    try (PreparedStatement select = preparer.prepare("SELECT * FROM " + table)) {
      return new H2Catalog(preparer, select.getMetaData()).read(version);
    }
  }

  static List<Views.View> synonyms(String schema, Jdbc.Preparer preparer) throws SQLException {
    return new Jdbc(preparer)
        .sql("SELECT SYNONYM_SCHEMA, SYNONYM_NAME, SYNONYM_FOR_SCHEMA, SYNONYM_FOR")
        .sql(" FROM INFORMATION_SCHEMA.SYNONYMS WHERE UPPER(SYNONYM_SCHEMA) = ")
        .value(schema.toUpperCase(Locale.ROOT))
        .query(
            row ->
                new Views.View(
                    new Views.Table(row.getString(1), row.getString(2)),
                    List.of(new Views.Table(row.getString(3), row.getString(4)))));
  }

  private TableShape read(H2Version version) throws SQLException {
    boolean old = version == H2Version.V1_4;
    String nullsClash = version == H2Version.CURRENT ? "i.NULLS_DISTINCT = 'NO'" : "FALSE";
    Jdbc indexes =
        old ? about(INDEXES_1_4).sql(" GROUP BY INDEX_NAME") : about(INDEXES.formatted(nullsClash));
    String triggers = old ? TRIGGERS_1_4 : TRIGGERS;
    String insteadOf = old ? " AND SQL LIKE '% INSTEAD OF %'" : " AND ACTION_TIMING = 'INSTEAD OF'";
    return new TableShape(
        Syntax.H2,
        name,
        about(old ? COLUMNS_1_4 : COLUMNS)
            .sql(" ORDER BY ORDINAL_POSITION")
            .query(PostgreSqlCatalog::column),
        indexes.query(PostgreSqlCatalog::index),
        TableShape.traits(
            Map.of(
                Trait.HAS_TRIGGERS,
                about(triggers).exists(),
                Trait.DIVERTS_WRITES,
                about(triggers).sql(insteadOf).exists(),
                Trait.VIEW,
                !about(BASE_TABLE).exists())));
  }

  private Jdbc about(String query) {
    return new Jdbc(preparer).sql(query + " (").value(schema).sql(", ").value(name).sql(")");
  }
}
