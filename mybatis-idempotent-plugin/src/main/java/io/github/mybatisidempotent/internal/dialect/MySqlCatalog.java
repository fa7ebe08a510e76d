package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.dialect.TableShape.Trait;
import io.github.mybatisidempotent.internal.dialect.TableShape.UniqueIndex;
import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import io.github.mybatisidempotent.internal.sql.Names;
import io.github.mybatisidempotent.internal.sql.Syntax;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads a table's definition on MySQL and MariaDB. SHOW finds a table just as a write does. */
final class MySqlCatalog {
  private record KeyPart(String index, @Nullable String column, boolean prefix) {}

  private static final String NAME = "(`(?:[^`]|``)+`|[\\w$]+)";

  /** The server prints a definition anew, with a keyword before each table. */
  private static final Pattern USED =
      Pattern.compile("(?i)(?:from|join) \\(*" + NAME + "(?:\\." + NAME + ")?");

  private MySqlCatalog() {}

  /** The views that take writes. MariaDB cannot tell that of one whose definition is hidden. */
  static List<Views.View> views(String schema, Jdbc.Preparer preparer) throws SQLException {
    return new Jdbc(preparer)
        .sql("SELECT TABLE_NAME, VIEW_DEFINITION FROM information_schema.VIEWS")
        .sql(
            " WHERE (IS_UPDATABLE <> 'NO' OR COALESCE(VIEW_DEFINITION, '') = '') AND TABLE_SCHEMA = ")
        .value(schema)
        .query(
            row ->
                new Views.View(
                    new Views.Table(schema, row.getString(1)), used(schema, row.getString(2))));
  }

  private static @Nullable List<Views.Table> used(String schema, @Nullable String definition) {
    if (definition == null || definition.isEmpty()) {
      return null;
    }
    return USED.matcher(definition)
        .results()
        .map(
            name ->
                name.group(2) == null
                    ? new Views.Table(schema, unquote(name.group(1)))
                    : new Views.Table(unquote(name.group(1)), unquote(name.group(2))))
        .toList();
  }

  private static String unquote(String name) {
    return name.startsWith("`") ? name.substring(1, name.length() - 1).replace("``", "`") : name;
  }

  static TableShape read(String table, Syntax syntax, Jdbc.Preparer preparer) throws SQLException {
    List<String> parts = Names.parts(table, syntax);
    String name = parts.get(parts.size() - 1);
    String schema = parts.size() > 1 ? parts.get(0) : null;
    List<Column> columns =
        new Jdbc(preparer).sql("SHOW FULL COLUMNS FROM " + table).query(MySqlCatalog::column);
    boolean triggers =
        new Jdbc(preparer)
            .sql("SELECT 1 FROM information_schema.TRIGGERS WHERE EVENT_OBJECT_TABLE = ")
            .value(name)
            .sql(" AND EVENT_OBJECT_SCHEMA = COALESCE(")
            .value(schema)
            .sql(", DATABASE())")
            .exists();
    // A temporary table is not listed. A view has no engine.
    List<String> engines =
        engines(schema, preparer)
            .sql(" AND t.TABLE_NAME = ")
            .value(name)
            .query(row -> Objects.toString(row.getString(1), "VIEW"));
    boolean view = engines.contains("VIEW");
    boolean noRollback = view ? mayLackRollback(schema, name, preparer) : engines.contains("NO");
    return new TableShape(
        syntax,
        name,
        columns,
        indexes(table, preparer),
        TableShape.traits(
            Map.of(
                Trait.HAS_TRIGGERS,
                triggers,
                Trait.VIEW,
                view,
                Trait.CANNOT_ROLL_BACK,
                noRollback)));
  }

  /**
   * Only a user with the SHOW VIEW privilege sees a definition, in which every name is in
   * backticks.
   */
  private static boolean mayLackRollback(
      @Nullable String schema, String view, Jdbc.Preparer preparer) throws SQLException {
    String definition =
        String.join(
            "",
            new Jdbc(preparer)
                .sql(
                    "SELECT VIEW_DEFINITION FROM information_schema.VIEWS WHERE TABLE_SCHEMA = COALESCE(")
                .value(schema)
                .sql(", DATABASE()) AND TABLE_NAME = ")
                .value(view)
                .query(row -> Objects.toString(row.getString(1), "")));
    Predicate<String> used = name -> definition.isEmpty() || definition.contains("`" + name + "`");
    List<String> lacking =
        engines(schema, preparer).sql(" AND e.TRANSACTIONS = 'NO'").query(row -> row.getString(2));
    return lacking.stream().anyMatch(used)
        || (!lacking.isEmpty()
            && engines(schema, preparer)
                .sql(" AND t.ENGINE IS NULL")
                .query(row -> row.getString(2))
                .stream()
                .anyMatch(used));
  }

  private static Jdbc engines(@Nullable String schema, Jdbc.Preparer preparer) {
    return new Jdbc(preparer)
        .sql("SELECT e.TRANSACTIONS, t.TABLE_NAME FROM information_schema.TABLES t")
        .sql(" LEFT JOIN information_schema.ENGINES e ON e.ENGINE = t.ENGINE")
        .sql(" WHERE t.TABLE_SCHEMA = COALESCE(")
        .value(schema)
        .sql(", DATABASE())");
  }

  private static Column column(ResultSet row) throws SQLException {
    String type = row.getString("Type");
    String extra = Objects.toString(row.getString("Extra"), "").toUpperCase(Locale.ROOT);
    return new Column(
        row.getString("Field"),
        type.split("[( ]", 2)[0].toLowerCase(Locale.ROOT),
        type,
        row.getString("Collation"),
        row.getString("Null").equals("YES"),
        row.getString("Default") != null,
        extra.contains("VIRTUAL") || extra.contains("STORED"),
        extra.contains("AUTO_INCREMENT"));
  }

  private static List<UniqueIndex> indexes(String table, Jdbc.Preparer preparer)
      throws SQLException {
    Map<String, List<KeyPart>> byIndex = new LinkedHashMap<>();
    for (KeyPart part :
        new Jdbc(preparer)
            .sql("SHOW INDEX FROM " + table + " WHERE Non_unique = 0")
            .query(
                row ->
                    new KeyPart(
                        row.getString("Key_name"),
                        row.getString("Column_name"),
                        row.getString("Sub_part") != null))) {
      byIndex.computeIfAbsent(part.index, unused -> new ArrayList<>()).add(part);
    }
    List<UniqueIndex> indexes = new ArrayList<>();
    byIndex.forEach(
        (name, key) ->
            indexes.add(
                new UniqueIndex(
                    name,
                    key.stream().map(KeyPart::column).filter(Objects::nonNull).toList(),
                    name.equals("PRIMARY"),
                    key.stream().allMatch(part -> part.column != null && !part.prefix),
                    null,
                    false,
                    false)));
    return indexes;
  }
}
