package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.sql.Names;
import io.github.mybatisidempotent.internal.sql.Syntax;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A table as the catalog describes it. Names are as stored, without quotes.
 *
 * @param uniqueIndexes those that are enforced, the primary key included
 * @param hasTriggers also true for PostgreSQL's rules; MySQL hides triggers from a user who lacks
 *     the TRIGGER privilege
 * @param transactional false for a view, and for an engine that cannot roll back
 * @param dependsOnSchema whether the name could mean another table in another current schema
 */
public record TableShape(
    Syntax syntax,
    String name,
    List<Column> columns,
    List<UniqueIndex> uniqueIndexes,
    boolean hasTriggers,
    boolean transactional,
    boolean dependsOnSchema) {

  /**
   * One column.
   *
   * @param type in lower case and without a length, such as {@code varchar} or {@code int8}; on
   *     PostgreSQL a domain gives its base type, and every enum is {@code enum}
   * @param sqlType the type as DDL writes it, with its length or scale
   * @param collation as SQL writes it, or null if there is none; on H2, the database's
   * @param generated whether it is computed from other columns
   * @param identity whether it is AUTO_INCREMENT, serial or an identity
   */
  public record Column(
      String name,
      String type,
      String sqlType,
      @Nullable String collation,
      boolean nullable,
      boolean hasDefault,
      boolean generated,
      boolean identity) {}

  /**
   * One unique index.
   *
   * @param columns its key's columns, without any expressions
   * @param wholeColumns false if the key has an expression or a prefix of a column, and for an
   *     exclusion constraint
   * @param predicate the condition of a partial index
   * @param nullsClash whether it takes two NULLs as equal
   */
  public record UniqueIndex(
      String name,
      List<String> columns,
      boolean primary,
      boolean wholeColumns,
      @Nullable String predicate,
      boolean deferrable,
      boolean nullsClash) {}

  /** Finds a column by its name as SQL writes it, with any quotes and qualifier. */
  public @Nullable Column column(String written) {
    int index = Names.indexOf(written, columns.stream().map(Column::name).toList(), syntax);
    return index < 0 ? null : columns.get(index);
  }

  /** Empty if there is none. */
  public List<String> primaryKey() {
    return uniqueIndexes.stream()
        .filter(UniqueIndex::primary)
        .findFirst()
        .map(UniqueIndex::columns)
        .orElse(List.of());
  }

  /** Whether an INSERT with no list of columns may leave out the last ones. */
  public boolean takesShortRows() {
    return syntax == Syntax.POSTGRESQL;
  }
}
