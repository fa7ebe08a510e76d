package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.dialect.TableShape.UniqueIndex;
import io.github.mybatisidempotent.internal.sql.Around;
import io.github.mybatisidempotent.internal.sql.Syntax;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** PostgreSQL, where ON CONFLICT names its index. */
final class PostgreSqlInserts extends InsertDialect {
  /** The types whose equality has a hash function to go with it. */
  private static final Set<String> HASHED =
      Set.of(
          ("numeric float4 float8 text varchar bpchar uuid bool bytea date time timestamp "
                  + "timestamptz inet")
              .split(" "));

  /** These have no length, and may need their schema before them. */
  private static final Set<String> HASHED_AS_DECLARED = Set.of("citext", "enum");

  private static final Map<String, String> TEXT_HASHES =
      Map.of(
          "text",
          "hashtextextended",
          "varchar",
          "hashtextextended",
          "bpchar",
          "hashbpcharextended");

  private static final Set<String> INTEGERS = Set.of("int2", "int4", "int8");

  PostgreSqlInserts() {
    super(Syntax.POSTGRESQL);
  }

  @Override
  public String skipClause(UniqueIndex index) {
    return target(index) + " DO NOTHING";
  }

  @Override
  public String updateClause(UniqueIndex index, Overwrite overwrite) {
    String idle = quote(overwrite.idle());
    String set =
        overwrite.columns().isEmpty()
            ? idle + " = " + overwrite.label() + "." + idle
            : overwrite.columns().stream()
                .map(c -> quote(c) + " = EXCLUDED." + quote(c))
                .collect(Collectors.joining(", "));
    String scope =
        overwrite.scope().stream()
            .map(this::quote)
            .map(c -> overwrite.label() + "." + c + " IS NOT DISTINCT FROM EXCLUDED." + c)
            .collect(Collectors.joining(" AND "));
    return target(index)
        + " DO UPDATE SET "
        + set
        + raise(overwrite, overwrite.label())
        + (scope.isEmpty() ? "" : " WHERE " + scope);
  }

  @Override
  public @Nullable Around rounded(Column column) {
    return column.type().matches("date|time|timetz|timestamp|timestamptz|numeric|float4")
        ? new Around("CAST(", " AS " + column.sqlType() + ")")
        : null;
  }

  /**
   * Two equal rows that arrive at the same moment can both pass the check of the named index, and
   * one then fails on another. With no index named, the loser waits and then sees the winner.
   */
  @Override
  public @Nullable String openingClause(
      TableShape table, UniqueIndex index, List<Column> inserted) {
    Set<String> repeatable =
        table.columns().stream()
            .filter(c -> c.generated() || inserted.contains(c))
            .map(Column::name)
            .collect(Collectors.toSet());
    boolean needed =
        table.uniqueIndexes().stream()
            .anyMatch(
                other ->
                    !other.equals(index)
                        && (!other.wholeColumns()
                            || !Collections.disjoint(other.columns(), repeatable)));
    boolean allowed = table.uniqueIndexes().stream().noneMatch(UniqueIndex::deferrable);
    return needed && allowed ? " ON CONFLICT DO NOTHING" : null;
  }

  /** One statement cannot overwrite a row twice. */
  @Override
  public boolean updateClauseGaveUp(SQLException e) {
    return "21000".equals(e.getSQLState());
  }

  /** The hash of an array is that of its element, by the element's type and collation. */
  @Override
  public @Nullable Around canonical(Column column) {
    String type;
    if (INTEGERS.contains(column.type())) {
      type = "int8";
    } else if (HASHED.contains(column.type())) {
      type = column.type();
    } else if (HASHED_AS_DECLARED.contains(column.type())) {
      type = column.sqlType();
    } else {
      return null;
    }
    // The built-in collations all hash the bytes alike, and Druid's wall filter rejects COLLATE.
    String collation = column.collation();
    String collate =
        collation == null || collation.startsWith("pg_catalog.") ? "" : " COLLATE " + collation;
    String textHash = TEXT_HASHES.get(type);
    if (textHash != null) {
      // The same number. Early releases of PostgreSQL 12 lose the collation inside an array.
      return new Around(
          "int8send(31 + " + textHash + "(CAST(", " AS " + type + ")" + collate + ", 0))");
    }
    return new Around(
        "int8send(hash_array_extended(ARRAY[CAST(", " AS " + type + ")" + collate + "], 0))");
  }

  /**
   * DO UPDATE locks a row even where its WHERE is false. Under REPEATABLE READ it fails if the row
   * has changed since the snapshot, and no read could then show the other call's insert.
   */
  @Override
  public SlotLock lockSlots(SlotLock.Request request) throws SQLException {
    int created =
        request
            .insert(request.slots())
            .sql(" ON CONFLICT (slot) DO UPDATE SET turn = 0 WHERE FALSE")
            .update();
    return new SlotLock() {
      @Override
      public boolean isFirst() {
        return created == request.slots().size();
      }

      @Override
      public boolean seesEarlierInserts() {
        return true;
      }

      @Override
      public void recordInsert(Matches matches) throws SQLException {
        if (!isFirst()) {
          request.stamp(request.id(), "NULL");
        }
      }
    };
  }

  @Override
  public String andCoveredBy(UniqueIndex index) {
    return index.predicate() == null ? "" : " AND (" + escapeOperators(index.predicate()) + ")";
  }

  private String target(UniqueIndex index) {
    return index.columns().stream()
            .map(this::quote)
            .collect(Collectors.joining(", ", " ON CONFLICT (", ")"))
        + (index.predicate() == null ? "" : " WHERE " + escapeOperators(index.predicate()));
  }

  /** Outside quotes a question mark is a JSON operator, which the driver wants doubled. */
  private static String escapeOperators(String predicate) {
    return Pattern.compile("'[^']*'|\"[^\"]*\"|\\?")
        .matcher(predicate)
        .replaceAll(m -> m.group().equals("?") ? "??" : Matcher.quoteReplacement(m.group()));
  }
}
