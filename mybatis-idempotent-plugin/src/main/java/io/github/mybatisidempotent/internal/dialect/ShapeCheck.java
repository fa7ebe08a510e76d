package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.dialect.TableShape.Trait;
import io.github.mybatisidempotent.internal.dialect.TableShape.UniqueIndex;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Compares one of the plugin's own tables with what the plugin rests on. Any other difference is
 * allowed.
 */
public final class ShapeCheck {
  private static final Set<String> LONG_BYTES =
      Set.of("bytea", "tinyblob", "blob", "mediumblob", "longblob", "binary large object");

  /** A PostgreSQL database's own collation takes only the same bytes as equal. */
  private static final Pattern EXACT_COLLATION =
      Pattern.compile("\\w+_bin|pg_catalog\\.(\"(C|POSIX|default)\"|ucs_basic)");

  private final TableShape table;
  private final List<String> faults = new ArrayList<>();
  private boolean forResults;

  public ShapeCheck(TableShape table) {
    this.table = table;
    if (!table.transactional()) {
      faults.add(table.is(Trait.VIEW) ? "it is a view" : "its engine cannot roll back");
    }
    if (table.is(Trait.NOT_DURABLE)) {
      faults.add("a crash would empty it");
    }
    if (table.is(Trait.DIVERTS_WRITES) || table.is(Trait.INHERITED)) {
      faults.add("its rows may go to other tables");
    }
  }

  /**
   * Requires a unique index on exactly these columns, and no other that two different keys could
   * clash on.
   */
  public ShapeCheck uniqueKey(String... names) {
    Set<String> key =
        Stream.of(names)
            .map(table::column)
            .filter(Objects::nonNull)
            .map(Column::name)
            .collect(Collectors.toSet());
    if (table.uniqueIndexes().stream()
        .noneMatch(index -> index.isPlain() && key.equals(Set.copyOf(index.columns())))) {
      faults.add(
          "it has no unique key on exactly (" + String.join(", ", names) + "), with whole columns");
    }
    for (UniqueIndex index : table.uniqueIndexes()) {
      boolean covers = index.wholeColumns() && index.columns().containsAll(key);
      if (!covers
          && table.columns().stream()
              .noneMatch(
                  column -> index.columns().contains(column.name()) && differsByRow(column))) {
        faults.add("its unique index " + index.name() + " could take two different keys for one");
      }
    }
    return this;
  }

  /** Requires a column that keeps bytes as they are, and compares them exactly. */
  public ShapeCheck bytes(String name, int length, boolean fixedLength) {
    return column(
        name,
        "binary, with room for " + length + " bytes",
        column ->
            LONG_BYTES.contains(column.type())
                || ((column.type().equals("varbinary") || column.type().equals("binary varying"))
                    && column.size(length) >= length)
                || (fixedLength && column.type().equals("binary") && column.size(0) == length));
  }

  /** Requires a column for that many bytes, which is more than MySQL's BLOB holds. */
  public ShapeCheck largeBytes(String name, int length) {
    return column(
        name,
        "binary, with room for " + length + " bytes",
        column ->
            LONG_BYTES.contains(column.type())
                && column.size(length) >= length
                && !(table.syntax().isMySqlFamily()
                    && Set.of("tinyblob", "blob").contains(column.type())));
  }

  /** Says that the columns of this check come from the script for results. */
  public ShapeCheck addedForResults() {
    forResults = true;
    return this;
  }

  public ShapeCheck text(String name, int length) {
    return column(
        name,
        "text, with room for " + length + " characters",
        column ->
            (column.type().endsWith("text")
                    || column.type().contains("var")
                    || column.type().equals("character large object"))
                && column.isText()
                && column.size(length) >= length);
  }

  public ShapeCheck integer(String name, long largest) {
    return column(
        name,
        largest > Integer.MAX_VALUE ? "a BIGINT" : "an integer of up to " + largest,
        column -> column.largestInteger() >= largest && !column.identity());
  }

  public ShapeCheck signed(String name) {
    return column(name, "signed", column -> !column.isUnsigned());
  }

  /** Requires that a row which leaves the columns out has NULL there. */
  public ShapeCheck nullByDefault(String... names) {
    Stream.of(names)
        .forEach(
            name ->
                column(
                    name,
                    "nullable, with no default",
                    column -> column.nullable() && !column.hasDefault()));
    return this;
  }

  /** Requires the key of the dedup table's format, and any columns that only its claim needs. */
  public ShapeCheck dedupKey() {
    if (DedupFormat.of(table) == DedupFormat.TEXT_KEY) {
      return uniqueKey("key_id")
          .column(
              "key_id",
              "text of at least " + DedupFormat.ID_LENGTH + " characters, with a binary collation",
              column ->
                  (column.type().contains("char") || column.type().equals("text"))
                      && column.size(DedupFormat.ID_LENGTH) >= DedupFormat.ID_LENGTH
                      && EXACT_COLLATION.matcher(String.valueOf(column.collation())).matches());
    }
    uniqueKey("key_scope", "key_value");
    return table.syntax().isMySqlFamily()
        ? integer("touches", Integer.MAX_VALUE)
            .column("touches", "NOT NULL", column -> !column.nullable())
        : this;
  }

  /** Throws if anything is amiss. */
  public void finish(String subject, Dialect dialect) {
    if (forResults && !faults.isEmpty()) {
      throw new InvalidGuardException(
          subject
              + " cannot store results: "
              + String.join("; ", new LinkedHashSet<>(faults))
              + ". The script that adds their columns is in the plugin's jar, at "
              + dialect.resultsResource()
              + ".");
    }
    if (!faults.isEmpty()) {
      throw new InvalidGuardException(
          subject
              + " cannot be relied on: "
              + String.join("; ", new LinkedHashSet<>(faults))
              + ". Alter it to match the DDL in the plugin's jar, at "
              + (DedupFormat.of(table) == DedupFormat.TEXT_KEY
                  ? dialect.textKeyResource("schema")
                  : dialect.schemaResource())
              + ".");
    }
  }

  private ShapeCheck column(String name, String wanted, Predicate<Column> test) {
    Column column = table.column(name);
    if (column == null) {
      faults.add("it has no column " + name);
    } else if (column.generated() || !test.test(column)) {
      faults.add(
          name
              + " ("
              + column.sqlType()
              + ") must be "
              + (column.generated() ? "an ordinary column" : wanted));
    }
    return this;
  }

  /**
   * An id that the database makes up. Were a default a constant, the second key would fail loudly.
   */
  private static boolean differsByRow(Column column) {
    return column.identity() || column.hasDefault();
  }
}
