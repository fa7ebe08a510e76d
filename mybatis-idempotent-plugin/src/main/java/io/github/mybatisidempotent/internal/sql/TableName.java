package io.github.mybatisidempotent.internal.sql;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A table's name, or a pattern of names: {@code orders_*} stands for all that start so, and {@code
 * *.orders} for that table in every schema. Immutable.
 */
public final class TableName {
  /** Stands in SQL for a part that only a call can tell. */
  public static final String UNKNOWN = "_known_at_the_call_";

  public static final TableName ANY =
      new TableName("*", null, true, new Identifier("", Identifier.PLAIN), true);

  private final String text;
  private final @Nullable Identifier schema;
  private final boolean anySchema;
  private final Identifier table;
  private final boolean prefix;

  private TableName(
      String text,
      @Nullable Identifier schema,
      boolean anySchema,
      Identifier table,
      boolean prefix) {
    this.text = text;
    this.schema = schema;
    this.anySchema = anySchema;
    this.table = table;
    this.prefix = prefix;
  }

  /**
   * Reads a name or a pattern, in any database's quotes.
   *
   * @throws UnsafeSqlException if it is neither
   */
  public static TableName parse(String written) {
    String text = written.strip();
    String marked =
        text.replaceFirst("^\\*(?=\\.)", UNKNOWN).replaceFirst("(?<=[^.])\\*(?=[`\"]?$)", UNKNOWN);
    try {
      return of(Names.read(marked, Syntax.MYSQL), text);
    } catch (UnsafeSqlException e) {
      throw new UnsafeSqlException(
          "[" + text + "] is not a table's name",
          "Write it as in orders, shop.orders, orders_* or *.orders, with commas between names");
    }
  }

  /** Reads a name that SQL for this database has. */
  public static TableName of(String written, Syntax syntax) {
    return of(Names.read(written, syntax), written);
  }

  static TableName of(Name name, String text) {
    List<Identifier> parts = name.parts();
    Identifier schema = parts.size() > 1 ? parts.get(parts.size() - 2) : null;
    boolean anySchema = schema != null && schema.name().contains(UNKNOWN);
    Identifier table = name.last();
    int cut = table.name().indexOf(UNKNOWN);
    return new TableName(
        text.replace(UNKNOWN, "*"),
        anySchema ? null : schema,
        anySchema || (cut == 0 && schema == null),
        cut < 0 ? table : new Identifier(table.name().substring(0, cut), table.quote()),
        cut >= 0);
  }

  /** Whether it stands for many tables. */
  public boolean isPattern() {
    return prefix || anySchema;
  }

  /** Whether only the start of the table's own name is given. */
  public boolean isPrefix() {
    return prefix;
  }

  /** The table's own name or its start, in lower case. */
  public String bare() {
    return table.name().toLowerCase(Locale.ROOT);
  }

  /** The same, in the case that it was written in. */
  public String spelling() {
    return table.name();
  }

  /** The schema that it gives, without quotes. */
  public Optional<String> schema() {
    return Optional.ofNullable(schema).map(Identifier::name);
  }

  /** Whether a schema stands before it, be it one that only a call can tell. */
  public boolean hasSchema() {
    return schema != null || (anySchema && !table.name().isEmpty());
  }

  /** Whether some database could take the two for one table. */
  public boolean mayBe(TableName other) {
    return (bare().equals(other.bare())
            || (prefix && other.bare().startsWith(bare()))
            || (other.prefix && bare().startsWith(other.bare())))
        && (schema == null
            || other.schema == null
            || schema.name().equalsIgnoreCase(other.schema.name()));
  }

  /** Whether the two differ at most in their quotes. */
  public boolean isSpelledAs(TableName other) {
    return table.name().equals(other.table.name())
        && prefix == other.prefix
        && anySchema == other.anySchema
        && (schema == null
            ? other.schema == null
            : other.schema != null && schema.name().equals(other.schema.name()));
  }

  /** Whether the parts that both names have are the same to the database. */
  public boolean covers(TableName written, Syntax syntax, boolean exactCase) {
    String name = written.table.name();
    Identifier start =
        prefix && name.length() > table.name().length()
            ? new Identifier(name.substring(0, table.name().length()), written.table.quote())
            : written.table;
    return same(table, start, syntax, exactCase)
        && (schema == null
            || written.schema == null
            || same(schema, written.schema, syntax, exactCase));
  }

  /**
   * If just one of the two leaves its schema to the connection, returns the written table in the
   * schema that the other gives; else null.
   */
  public @Nullable TableName inSchemaOfEither(TableName written) {
    return anySchema || (schema == null) == (written.schema == null)
        ? null
        : new TableName(
            written.text, schema == null ? written.schema : schema, false, written.table, false);
  }

  /** Whether its schema is the one that the catalog names so. */
  public boolean isIn(String storedSchema, Syntax syntax, boolean exactCase) {
    return schema != null && same(schema, new Identifier(storedSchema, '"'), syntax, exactCase);
  }

  public String bareSql(Syntax syntax) {
    return sqlOf(table, syntax);
  }

  public String toSql(Syntax syntax) {
    return (schema == null ? "" : sqlOf(schema, syntax) + ".") + bareSql(syntax);
  }

  /** A setting may name a table such as order without quotes. To MySQL they change nothing else. */
  private static String sqlOf(Identifier part, Syntax syntax) {
    return (syntax.isMySqlFamily() ? new Identifier(part.name(), '`') : part).toSql(syntax);
  }

  private static boolean same(Identifier one, Identifier other, Syntax syntax, boolean exactCase) {
    return exactCase ? one.name().equals(other.name()) : one.matches(other, syntax);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof TableName that && text.equals(that.text);
  }

  @Override
  public int hashCode() {
    return text.hashCode();
  }

  /** As it was written. */
  @Override
  public String toString() {
    return text;
  }
}
