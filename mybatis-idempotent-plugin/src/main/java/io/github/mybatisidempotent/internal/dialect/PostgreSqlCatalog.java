package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.dialect.TableShape.Trait;
import io.github.mybatisidempotent.internal.dialect.TableShape.UniqueIndex;
import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import io.github.mybatisidempotent.internal.sql.Names;
import io.github.mybatisidempotent.internal.sql.Syntax;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads a table's definition on PostgreSQL. A missing table does not abort the transaction. */
final class PostgreSqlCatalog {
  /**
   * After the name comes one flag for each of {@link #TRAITS}. Bit 64 of a trigger is INSTEAD OF,
   * and bits 1, 2 and 4 are FOR EACH ROW, BEFORE and INSERT.
   */
  private static final String TABLE =
      """
      SELECT c.relname, c.relhasrules OR EXISTS (
          SELECT 1 FROM pg_trigger g WHERE NOT g.tgisinternal
          AND (g.tgrelid = c.oid OR g.tgrelid IN (SELECT relid FROM pg_partition_tree(c.oid)))),
        EXISTS (SELECT 1 FROM pg_trigger g WHERE g.tgrelid = c.oid AND g.tgtype & 64 <> 0)
          OR EXISTS (SELECT 1 FROM pg_rewrite r WHERE r.ev_class = c.oid AND r.is_instead AND r.ev_type <> '1'),
        c.relkind NOT IN ('r', 'p'), c.relpersistence <> 'p', c.relhassubclass AND c.relkind = 'r',
        EXISTS (SELECT 1 FROM pg_class n WHERE n.relname = c.relname AND n.oid <> c.oid),
        (SELECT count(DISTINCT CAST(ROW(n.relkind, n.relpersistence, n.relhasrules, n.relhastriggers, n.relhassubclass,
            ARRAY(SELECT CAST(ROW(attname, format_type(atttypid, atttypmod), attnotnull, atthasdef) AS text)
              FROM pg_attribute WHERE attrelid = n.oid AND attnum > 0 AND NOT attisdropped ORDER BY 1),
            ARRAY(SELECT regexp_replace(pg_get_indexdef(indexrelid), '^.* USING ', '') || CAST(indimmediate AS text)
              FROM pg_index WHERE indrelid = n.oid AND indisunique AND indisvalid ORDER BY 1)) AS text))
          FROM pg_class n WHERE n.relname = c.relname) > 1,
        EXISTS (SELECT 1 FROM pg_trigger g WHERE g.tgtype & 7 = 7
            AND (g.tgrelid = c.oid OR g.tgrelid IN (SELECT relid FROM pg_partition_tree(c.oid))))
          OR EXISTS (SELECT 1 FROM pg_rewrite r WHERE r.ev_class = c.oid AND r.is_instead AND r.ev_type = '3')
      FROM pg_class c WHERE c.oid = to_regclass(""";

  private static final List<Trait> TRAITS =
      List.of(
          Trait.HAS_TRIGGERS,
          Trait.DIVERTS_WRITES,
          Trait.VIEW,
          Trait.NOT_DURABLE,
          Trait.INHERITED,
          Trait.HAS_NAMESAKES,
          Trait.UNLIKE_NAMESAKES,
          Trait.MAY_DROP_INSERTS);

  private static final String COLUMNS =
      """
      SELECT a.attname, CASE WHEN b.typtype = 'e' THEN 'enum' ELSE b.typname END,
        format_type(a.atttypid, a.atttypmod),
        (SELECT CAST(CAST(o.collnamespace AS regnamespace) AS text) || '.' || quote_ident(o.collname)
          FROM pg_collation o WHERE o.oid = a.attcollation),
        NOT (a.attnotnull OR t.typnotnull), COALESCE((SELECT pg_get_expr(d.adbin, d.adrelid)
          FROM pg_attrdef d WHERE d.adrelid = a.attrelid AND d.adnum = a.attnum), t.typdefault, 'NULL') !~ '^NULL(::|$)',
        a.attgenerated <> '', a.attidentity <> '' OR EXISTS (
          SELECT 1 FROM pg_attrdef d WHERE d.adrelid = a.attrelid AND d.adnum = a.attnum
          AND pg_get_expr(d.adbin, d.adrelid) LIKE 'nextval(%')
      FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
      JOIN pg_type b ON b.oid = CASE WHEN t.typtype = 'd' THEN t.typbasetype ELSE t.oid END
      WHERE a.attnum > 0 AND NOT a.attisdropped AND a.attrelid = to_regclass(""";

  /** Only version 15 and later have indnullsnotdistinct, so it is read by way of JSON. */
  private static final String INDEXES =
      """
      SELECT c.relname,
        ARRAY(SELECT CAST(a.attname AS text) FROM unnest(i.indkey) WITH ORDINALITY k (num, n)
          JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = k.num
          WHERE k.n <= i.indnkeyatts ORDER BY k.n),
        i.indisprimary, i.indisunique AND i.indexprs IS NULL,
        pg_get_expr(i.indpred, i.indrelid), NOT i.indimmediate,
        to_jsonb(i) ->> 'indnullsnotdistinct' = 'true'
      FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid
      WHERE (i.indisunique OR i.indisexclusion) AND i.indisvalid AND i.indrelid = to_regclass(""";

  private record Table(String name, Set<Trait> traits) {}

  private PostgreSqlCatalog() {}

  static @Nullable TableShape read(String table, Jdbc.Preparer preparer) throws SQLException {
    List<Table> found = about(TABLE, table, preparer).sql(")").query(row -> table(row, table));
    if (found.isEmpty()) {
      return null;
    }
    return new TableShape(
        Syntax.POSTGRESQL,
        found.get(0).name,
        about(COLUMNS, table, preparer).sql(") ORDER BY a.attnum").query(PostgreSqlCatalog::column),
        about(INDEXES, table, preparer).sql(") ORDER BY c.oid").query(PostgreSqlCatalog::index),
        found.get(0).traits);
  }

  private static Table table(ResultSet row, String written) throws SQLException {
    Set<Trait> traits = EnumSet.noneOf(Trait.class);
    for (int i = 0; i < TRAITS.size(); i++) {
      if (row.getBoolean(i + 2)) {
        traits.add(TRAITS.get(i));
      }
    }
    if (Names.parts(written, Syntax.POSTGRESQL).size() > 1) {
      traits.removeAll(Set.of(Trait.HAS_NAMESAKES, Trait.UNLIKE_NAMESAKES));
    }
    return new Table(row.getString(1), traits);
  }

  private static Jdbc about(String query, String table, Jdbc.Preparer preparer) {
    return new Jdbc(preparer).sql(query).value(table);
  }

  /** Both catalogs that have queries of their own give a column's facts in this order. */
  static Column column(ResultSet row) throws SQLException {
    return new Column(
        row.getString(1),
        row.getString(2).toLowerCase(Locale.ROOT),
        row.getString(3),
        row.getString(4),
        row.getBoolean(5),
        row.getBoolean(6),
        row.getBoolean(7),
        row.getBoolean(8));
  }

  /** As {@link #column}, for an index. */
  static UniqueIndex index(ResultSet row) throws SQLException {
    return new UniqueIndex(
        row.getString(1),
        Arrays.stream((Object[]) row.getArray(2).getArray()).map(String::valueOf).toList(),
        row.getBoolean(3),
        row.getBoolean(4),
        row.getString(5),
        row.getBoolean(6),
        row.getBoolean(7));
  }
}
