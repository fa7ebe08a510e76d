package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import io.github.mybatisidempotent.internal.sql.Syntax;
import io.github.mybatisidempotent.internal.sql.TableName;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Follows views, partitions and inheritance on PostgreSQL. */
final class PostgreSqlViews {
  /**
   * From the named tables down through views to tables, from those up and down the inheritance, and
   * up through views. Views that take no UPDATE are left out.
   */
  private static final String SHARING_ROWS =
      """
      uses AS (SELECT r.ev_class AS above, d.refobjid AS below FROM pg_rewrite r
        JOIN pg_class v ON v.oid = r.ev_class AND v.relkind = 'v'
        JOIN pg_depend d ON d.objid = r.oid AND d.classid = CAST('pg_rewrite' AS regclass)
          AND d.refclassid = CAST('pg_class' AS regclass)),
      behind AS (SELECT id FROM named UNION SELECT u.below FROM uses u JOIN behind b ON u.above = b.id),
      parents AS (SELECT id FROM behind UNION SELECT i.inhparent FROM pg_inherits i JOIN parents p ON i.inhrelid = p.id),
      children AS (SELECT id FROM behind UNION SELECT i.inhrelid FROM pg_inherits i JOIN children c ON i.inhparent = c.id),
      family AS (SELECT id FROM parents UNION SELECT id FROM children),
      sharing AS (SELECT id FROM family UNION SELECT u.above FROM uses u JOIN sharing s ON u.below = s.id)
      SELECT n.nspname, c.relname FROM sharing s JOIN pg_class c ON c.oid = s.id
      JOIN pg_namespace n ON n.oid = c.relnamespace
      WHERE (c.relkind <> 'v' OR s.id IN (SELECT id FROM named) OR (pg_relation_is_updatable(c.oid, true) & 4) = 4)
      """;

  private static final String NAMED_FIRST =
      "ORDER BY CASE WHEN s.id IN (SELECT id FROM named) THEN 0 ELSE 1 END";

  private static final String NAMED_ONLY_IF_LINKED =
      """
      AND (s.id NOT IN (SELECT id FROM named) OR c.relkind = 'v' OR c.relhassubclass
        OR s.id IN (SELECT inhrelid FROM pg_inherits)
        OR s.id IN (SELECT u.below FROM uses u JOIN behind b ON u.above = b.id))""";

  private PostgreSqlViews() {}

  /** As {@link Dialect#otherNames}. */
  static @Nullable List<OtherName> otherNames(String table, Jdbc.Preparer preparer)
      throws SQLException {
    List<OtherName> all =
        sharingRows(
            new Jdbc(preparer)
                .sql("WITH RECURSIVE named AS (SELECT CAST(to_regclass(")
                .value(table)
                .sql(") AS oid) AS id"),
            NAMED_FIRST);
    return all.isEmpty() ? null : all.subList(1, all.size());
  }

  /** As {@link Dialect#otherNamesOfAny}. */
  static List<OtherName> otherNamesOfAny(List<TableName> tables, Jdbc.Preparer preparer)
      throws SQLException {
    Jdbc named =
        new Jdbc(preparer)
            .sql("WITH RECURSIVE named AS (SELECT c.oid AS id FROM pg_class c")
            .sql(" JOIN pg_namespace n ON n.oid = c.relnamespace")
            .sql(" WHERE c.relkind IN ('r', 'p', 'v', 'f') AND (FALSE");
    for (TableName table : tables) {
      // The server cuts a long name short, and may know no case beyond ASCII.
      named
          .sql(
              table.isPrefix()
                  ? " OR (starts_with(lower(c.relname), "
                  : " OR (lower(c.relname) = (")
          .sql("lower(CAST(")
          .value(table.spelling())
          .sql(" AS name)))");
      table
          .schema()
          .ifPresent(
              schema ->
                  named.sql(" AND lower(n.nspname) = lower(CAST(").value(schema).sql(" AS name))"));
      named.sql(")");
    }
    return sharingRows(named.sql(")"), NAMED_ONLY_IF_LINKED);
  }

  private static List<OtherName> sharingRows(Jdbc named, String ending) throws SQLException {
    return named
        .sql("), " + SHARING_ROWS + ending)
        .query(row -> OtherName.of(row.getString(1), row.getString(2), true, Syntax.POSTGRESQL));
  }
}
